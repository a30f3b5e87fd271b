#include "verify/launch/checkers/owners.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <set>
#include <utility>

#include "base/int.h"
#include "verify/launch/checkers/digit_sum.h"
#include "verify/launch/checkers/guards.h"
#include "verify/launch/checkers/radix_split.h"
#include "verify/solve/strides.h"
#include "verify/trace/clock.h"
#include "verify/trace/second_thread.h"
#include "verify/trace/threads.h"

namespace doorbell::verify {
namespace {

// A key has a step or two for each of its digits, so only a circle of joins takes this many.
constexpr int kStepLimit = 400;
// The solver may turn down so many splits, before it is left to the pairs.
constexpr int kRefusalLimit = 4;

bool IsSame(const Digit& a, const Digit& b) { return a.weight == b.weight && a.value == b.value; }

bool HasRemainder(const DigitSum& sum) {
  return std::ranges::any_of(sum.digits,
                             [](auto& digit) { return digit.value.terms().size() > 1; });
}

size_t CountQuotients(const Expr& sum) {
  return std::ranges::count_if(sum.terms(), [](auto& term) { return AsQuotient(term) != nullptr; });
}

// How many times `quotients` must be added to `remainders` for a quotient to cancel.
std::optional<Int> MultipleThatCancels(const Key& remainders, const Key& quotients) {
  for (size_t i = 0; i < remainders.size(); ++i) {
    if (remainders[i].digits.size() != 1) continue;
    const Digit& remainder = remainders[i].digits[0];
    for (const Term& term : remainder.value.terms()) {
      if (AsQuotient(term) == nullptr || remainder.value.terms().size() == 1) continue;
      const Expr theirs = quotients[i].ToExpr();
      const auto same = std::ranges::find(theirs.terms(), term.factors, &Term::factors);
      if (same != theirs.terms().end() && Abs(same->coefficient) == 1) {
        return -remainder.weight * term.coefficient * same->coefficient;
      }
    }
  }
  return std::nullopt;
}

class Deduction {
 public:
  Deduction(const Trace& trace, const std::vector<PlacedAccess>& accesses, const Expr& premise,
            Solver& solver)
      : trace_(trace), solver_(solver) {
    std::vector<Expr> bytes;
    for (const auto& [access, gap] : accesses) {
      guards_.push_back(All({premise, access->guard}));
      const Variable byte("byte of an access", access->used);
      bytes.push_back(gap + access->offset + byte);
      phases_.push_back(access->clock[kPhase]);
      open_.insert(byte);
      open_.insert(access->loops.begin(), access->loops.end());
    }
    const Threads& threads = trace.threads;
    const bool is_shared = accesses.front().access->space == Space::kShared;
    for (const Variable& digit :
         is_shared ? threads.thread_digits : Joined(threads.block_digits, threads.thread_digits)) {
      if (const std::optional<Int> value = OnlyValueOf(digit)) {
        pinned_[digit] = *value;
      } else {
        open_.insert(digit);
      }
    }
    AddKey(bytes, InDigits);
  }

  Owner Run(bool within_phases) {
    for (int step = 0; step < kStepLimit; ++step) {
      if (AgreeOn(trace_.threads.block_digits)) {
        if (AgreeOn(trace_.threads.thread_digits)) break;
        if (std::exchange(within_phases, false)) AddKey(phases_, InDigits);
      }
      if (!Conclude() && !Split() && !Join() && !OpenRemainders() && !SplitWithSolver()) break;
    }
    const std::vector<Variable> all =
        Joined(trace_.threads.block_digits, trace_.threads.thread_digits);
    Owner owner{all, AgreeOn(trace_.threads.block_digits), AgreeOn(all)};
    std::erase_if(owner.digits, [&](const Variable& digit) { return open_.contains(digit); });
    return owner;
  }

 private:
  struct Entry {
    Key key;
    bool is_split = false;   // Ranges have been tried on it as it is now.
    bool is_opened = false;  // It has been added again, term by term.
  };

  // As in `if (threadIdx.x == 0)`, or for the high bits under `if (threadIdx.x < 32)`.
  std::optional<Int> OnlyValueOf(const Variable& digit) const {
    const Interval first = RangeUnder(guards_.front(), digit);
    const auto is_same = [&](const Expr& guard) { return RangeUnder(guard, digit) == first; };
    if (first.least != first.most || !std::ranges::all_of(guards_, is_same)) return std::nullopt;
    return first.least;
  }

  bool AgreeOn(const std::vector<Variable>& digits) const {
    return std::ranges::none_of(digits, [&](auto& digit) { return open_.contains(digit); });
  }

  bool AgreeOn(const Expr& value) {
    const Atom* atom = value.AsAtom();
    if (atom != nullptr && atom->kind == Atom::Kind::kVariable &&
        open_.contains(Variable(value.terms()[0].factors[0]))) {
      return false;
    }
    if (!other_) other_.emplace(trace_, std::vector(open_.begin(), open_.end()), SharedBy::kAll);
    return (*other_)(value) == value;
  }

  void AddKey(const std::vector<Expr>& values, DigitSum (*take_apart)(const Expr&)) {
    Key key;
    for (size_t i = 0; i < values.size(); ++i) {
      key.push_back(take_apart(values[i].Substitute(pinned_)));
      for (Digit& digit : key.back().digits) {
        if (digit.range.most - digit.range.least < 2) continue;
        const Interval guarded = RangeUnder(guards_[i], digit.value);
        digit.range = {std::max(digit.range.least, guarded.least),
                       std::min(digit.range.most, guarded.most)};
      }
    }
    AddKey(std::move(key));
  }

  void AddKey(Key key) {
    DropAgreedDigits(key);
    if (std::ranges::any_of(key, [](const DigitSum& sum) { return !sum.digits.empty(); })) {
      keys_.push_back({std::move(key)});
    }
  }

  // Those that every access has alike. Returns whether there were any.
  bool DropAgreedDigits(Key& key) {
    const size_t count = key[0].digits.size();
    for (const Digit& digit : std::vector(key[0].digits)) {
      const auto is_it = [&](const Digit& other) { return IsSame(digit, other); };
      const auto has_it = [&](const DigitSum& sum) {
        return std::ranges::any_of(sum.digits, is_it);
      };
      if (!AgreeOn(digit.value) || !std::ranges::all_of(key, has_it)) continue;
      for (DigitSum& sum : key) sum.digits.erase(std::ranges::find_if(sum.digits, is_it));
    }
    return key[0].digits.size() != count;
  }

  // A key that is the same multiple of one variable in every access settles that variable.
  bool Conclude() {
    const size_t count = open_.size();
    for (const auto& entry : keys_) {
      const DigitSum& first = entry.key[0];
      const auto is_same = [&](const DigitSum& sum) {
        return sum.constant == first.constant && sum.digits.size() == 1 &&
               IsSame(sum.digits[0], first.digits[0]);
      };
      if (std::ranges::all_of(entry.key, is_same) && first.digits[0].value.AsAtom() != nullptr) {
        open_.erase(Variable(first.digits[0].value.terms()[0].factors[0]));
      }
    }
    if (open_.size() == count) return false;
    other_.reset();
    for (Entry& entry : keys_) entry.is_split &= !DropAgreedDigits(entry.key);
    std::erase_if(keys_, [](const Entry& entry) {
      return std::ranges::all_of(entry.key, [](auto& sum) { return sum.digits.empty(); });
    });
    return true;
  }

  void Replace(size_t index, KeyHalves halves) {
    keys_.erase(keys_.begin() + static_cast<ptrdiff_t>(index));
    AddKey(std::move(halves.high));
    AddKey(std::move(halves.low));
  }

  bool Split() {
    for (size_t i = 0; i < keys_.size(); ++i) {
      if (std::exchange(keys_[i].is_split, true)) continue;
      if (std::optional<KeyHalves> halves = SplitByRanges(keys_[i].key, guards_)) {
        Replace(i, std::move(*halves));
        return true;
      }
    }
    return false;
  }

  // x % m and x / m make x.
  bool Join() {
    for (size_t low = 0; low < keys_.size(); ++low) {
      for (size_t high = 0; high < keys_.size(); ++high) {
        if (low != high && Join(low, keys_[high].key)) return true;
      }
    }
    return false;
  }

  bool Join(size_t index, const Key& quotients) {
    const Key& remainders = keys_[index].key;
    const std::optional<Int> multiple = MultipleThatCancels(remainders, quotients);
    if (!multiple) return false;
    std::vector<Expr> joined;
    size_t before = 0;
    size_t after = 0;
    for (size_t i = 0; i < remainders.size(); ++i) {
      const Expr remainder = remainders[i].ToExpr();
      before += CountQuotients(remainder);
      after += CountQuotients(joined.emplace_back(remainder + quotients[i].ToExpr() * *multiple));
    }
    if (after >= before) return false;
    keys_.erase(keys_.begin() + static_cast<ptrdiff_t>(index));
    AddKey(joined, InDigits);
    return true;
  }

  // (x + y) % 32 is x + y - 32 q. Once y is agreed, that splits if x spans less than 32.
  bool OpenRemainders() {
    for (Entry& entry : keys_) {
      if (entry.is_opened || std::ranges::none_of(entry.key, HasRemainder)) continue;
      entry.is_opened = true;
      std::vector<Expr> values;
      for (const DigitSum& sum : entry.key) values.push_back(sum.ToExpr());
      AddKey(values, InTerms);
      return true;
    }
    return false;
  }

  // The weight of a digit, times those of its factors that are agreed on.
  Term StrideOf(const Digit& digit) {
    Term stride{Abs(digit.weight)};
    if (digit.value.terms().size() != 1) return stride;
    std::ranges::copy_if(digit.value.terms()[0].factors, std::back_inserter(stride.factors),
                         [&](const AtomPtr& factor) {
                           return AgreeOn(Expr(0, {{1, {factor}}}));
                         });
    return stride;
  }

  // Greatest first. Of 4 n, 8 n and 16 n, which weigh the bits of one index, only 4 n is kept.
  std::vector<Term> StridesIn(const DigitSum& sum) {
    std::vector<Term> all;
    for (const Digit& digit : sum.digits) all.push_back(StrideOf(digit));
    std::vector<Term> kept;
    for (size_t i = 0; i < all.size(); ++i) {
      const Term& stride = all[i];
      const bool is_next_bit =
          stride.coefficient % 2 == 0 &&
          std::ranges::count(all, Term{stride.coefficient / 2, stride.factors}) > 0 &&
          MentionsAny(sum.digits[i].value, trace_.threads.thread_digits);
      if (is_next_bit || stride == Term{1} || std::ranges::count(kept, stride) > 0) continue;
      kept.push_back(stride);
    }
    std::ranges::stable_sort(kept, std::greater(), [](const Term& stride) {
      return std::pair(stride.factors.size(), stride.coefficient);
    });
    return kept;
  }

  bool SplitWithSolver() {
    for (size_t i = 0; i < keys_.size(); ++i) {
      for (const Term& stride : StridesIn(keys_[i].key[0])) {
        if (refusals_ == kRefusalLimit) return false;
        if (auto halves = SplitBySolver(keys_[i].key, stride, guards_, solver_)) {
          Replace(i, std::move(*halves));
          return true;
        }
        ++refusals_;
      }
    }
    return false;
  }

  const Trace& trace_;
  Solver& solver_;
  std::vector<Expr> guards_;
  std::vector<Expr> phases_;
  Substitution pinned_;                // The digits that all the guards fix at one value.
  std::set<Variable> open_;            // Those that the two executions may still differ in.
  std::optional<SecondThread> other_;  // Renames them, and the opaque values that may differ.
  std::vector<Entry> keys_;
  int refusals_ = 0;
};

}  // namespace

Owner FindOwner(const Trace& trace, const std::vector<PlacedAccess>& accesses, const Expr& premise,
                bool within_phases, Solver& solver) {
  return Deduction(trace, accesses, premise, solver).Run(within_phases);
}

}  // namespace doorbell::verify
