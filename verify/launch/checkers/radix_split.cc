#include "verify/launch/checkers/radix_split.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/int.h"
#include "verify/launch/checkers/guards.h"

namespace doorbell::verify {
namespace {

// `digit` over `radix`, if that is plainly whole.
std::optional<Digit> Divided(const Digit& digit, const Term& radix) {
  if (digit.weight % radix.coefficient != 0) return std::nullopt;
  const Int weight = digit.weight / radix.coefficient;
  if (radix.factors.empty()) return Digit{weight, digit.value, digit.range};
  if (digit.value.constant() != 0) return std::nullopt;
  std::vector<Term> terms = digit.value.terms();
  for (Term& term : terms) {
    for (const AtomPtr& factor : radix.factors) {
      const auto found = std::ranges::find(term.factors, factor);
      if (found == term.factors.end()) return std::nullopt;
      term.factors.erase(found);
    }
  }
  const Expr value(0, std::move(terms));
  return Digit{weight, value, value.Range()};
}

Int LeastConstant(const Key& key) {
  return std::ranges::min(key, {}, &DigitSum::constant).constant;
}

// `sum` less `base`, which is the same for all the sums of a key.
std::pair<DigitSum, DigitSum> Cut(const DigitSum& sum, Int base, const Term& radix) {
  DigitSum high{radix.factors.empty() ? (sum.constant - base) / radix.coefficient : 0};
  DigitSum low{sum.constant - base - high.constant * radix.coefficient};
  for (const Digit& digit : sum.digits) {
    std::optional<Digit> part = Divided(digit, radix);
    if (!part) {
      low.digits.push_back(digit);
    } else if (part->value.IsConstant()) {
      high.constant += part->weight * part->value.constant();
    } else {
      high.digits.push_back(std::move(*part));
    }
  }
  return {std::move(high), std::move(low)};
}

// The weights; and for an unrolled tile, such as 0, 1, 100, 101, 200, 201, its pitch, which shows
// as a wider gap than any before.
std::set<Int, std::greater<>> RadixesToTry(const Key& key) {
  std::set<Int, std::greater<>> radixes;
  std::set<Int> constants;
  bool has_variable = false;
  for (const DigitSum& sum : key) {
    constants.insert(sum.constant);
    for (const Digit& digit : sum.digits) {
      radixes.insert(Abs(digit.weight));
      has_variable |= digit.value.IsAffine();
    }
  }
  // A quotient by itself keeps its constants, which it needs to be joined with its remainder.
  Int widest = 0;
  for (Int last = *constants.begin(); const Int constant : constants) {
    if (has_variable && constant - last > widest) radixes.insert(constant - *constants.begin());
    widest = std::max(widest, constant - std::exchange(last, constant));
  }
  radixes.erase(1);
  return radixes;
}

// The low halves seen so far. All differ by multiples of `step`, and so two that also differ by a
// multiple of the radix are equal if they span less than the least common multiple.
class Lows {
 public:
  explicit Lows(Int radix) : radix_(radix) {}

  // Returns whether they still span so little.
  bool Add(const DigitSum& low, const Interval& range) {
    if (!hull_) first_constant_ = low.constant;
    Int step = Gcd(step_, low.constant - first_constant_);
    for (const Digit& digit : low.digits) step = Gcd(step, digit.weight);
    const Interval hull{std::min(range.least, hull_.value_or(range).least),
                        std::max(range.most, hull_.value_or(range).most)};
    if (step != 0 && (hull.most - hull.least) / step >= radix_ / Gcd(step, radix_)) return false;
    step_ = step;
    hull_ = hull;
    return true;
  }

 private:
  Int radix_;
  Int step_ = 0;
  Int first_constant_;
  std::optional<Interval> hull_;
};

// Ranges under the guards cost more, so they are asked for only `with_guards`.
std::optional<KeyHalves> SplitAt(const Key& key, Int radix, const std::vector<Expr>& guards,
                                 bool with_guards) {
  const Int base = LeastConstant(key);
  KeyHalves halves;
  Lows lows(radix);
  for (size_t i = 0; i < key.size(); ++i) {
    auto [high, low] = Cut(key[i], base, {radix});
    Interval range = low.Range();
    if (with_guards) {
      const Interval guarded = RangeUnder(guards[i], low.ToExpr());
      range = {std::max(range.least, guarded.least), std::min(range.most, guarded.most)};
    }
    if (!lows.Add(low, range)) return std::nullopt;
    halves.high.push_back(std::move(high));
    halves.low.push_back(std::move(low));
  }
  return halves;
}

}  // namespace

std::optional<KeyHalves> SplitByRanges(const Key& key, const std::vector<Expr>& guards) {
  for (const Int radix : RadixesToTry(key)) {
    for (const bool with_guards : {false, true}) {
      if (std::optional<KeyHalves> halves = SplitAt(key, radix, guards, with_guards)) return halves;
    }
  }
  return std::nullopt;
}

std::optional<KeyHalves> SplitBySolver(const Key& key, const Term& radix,
                                       const std::vector<Expr>& guards, Solver& solver) {
  const Int base = LeastConstant(key);
  KeyHalves halves;
  std::vector<Expr> lows;
  for (const DigitSum& sum : key) {
    auto [high, low] = Cut(sum, base, radix);
    lows.push_back(low.ToExpr());
    halves.high.push_back(std::move(high));
    halves.low.push_back(std::move(low));
  }
  // The window is guessed to start where the first thread does.
  const Int start = std::ranges::min(lows, {}, [](auto& low) { return low.Evaluate(); }).Evaluate();
  const Expr end = start + Expr(0, {radix});
  for (size_t i = 0; i < lows.size(); ++i) {
    const Expr strays = Any({Less(lows[i], start), LessEqual(end, lows[i])});
    if (!solver.IsPlainlyImpossible(All({guards[i], strays}))) return std::nullopt;
  }
  return halves;
}

}  // namespace doorbell::verify
