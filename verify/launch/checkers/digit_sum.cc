#include "verify/launch/checkers/digit_sum.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

namespace doorbell::verify {
namespace {

// Sums with more quotients than this are hashes, not indices.
constexpr size_t kQuotientLimit = 12;
// Nor is a quotient of a number, or by one, from this size up. Products of those could overflow.
constexpr double kIndexLimit = 0x1p52;
// Choices within choices are taken apart up to this many.
constexpr int kChoiceLimit = 16;

Digit RemainderOf(const Expr& dividend, Int radix) { return {0, dividend % radix, {0, radix - 1}}; }

// The remainder that goes with `quotient`, less the low digits of its dividend that cannot carry
// into it. For (256 b + t) / 4096 with t < 256, that is b % 16, since t may have a weight of its
// own.
Digit RemainderOf(const Term& quotient) {
  const Expr& dividend = AsQuotient(quotient)->operands[0];
  const Int divisor = AsQuotient(quotient)->operands[1].constant();
  Int unit = 1;
  Expr high = dividend;
  for (const Term& term : dividend.terms()) {
    const Int candidate = Gcd(term.coefficient, divisor);
    if (candidate <= unit) continue;
    std::vector<Term> low = dividend.terms();
    std::erase_if(low, [&](const Term& one) { return one.coefficient % candidate == 0; });
    const Expr rest(dividend.constant() % candidate, std::move(low));
    if (rest.Range().least < 0 || rest.Range().most >= candidate) continue;
    unit = candidate;
    high = (dividend - rest) / unit;
  }
  const Int radix = divisor / unit;
  return {0, high - Expr(0, {{radix, quotient.factors}}), {0, radix - 1}};
}

// How many times faster `fine` grows than `coarse`, if that is a whole number above 1.
std::optional<Int> RatioOf(const Atom& fine, const Atom& coarse) {
  for (const Term& term : coarse.operands[0].terms()) {
    const std::vector<Term>& theirs = fine.operands[0].terms();
    const auto same = std::ranges::find(theirs, term.factors, &Term::factors);
    if (same == theirs.end()) continue;
    const Int above = same->coefficient * coarse.operands[1].constant();
    const Int below = term.coefficient * fine.operands[1].constant();
    return above % below == 0 && above / below > 1 ? std::optional(above / below) : std::nullopt;
  }
  return std::nullopt;
}

// With the quotients i / 24 and i / 240, these are i % 24, i % 240 and i / 24 % 10.
std::vector<Digit> RemaindersToTry(const Expr& sum) {
  std::vector<Term> quotients = sum.terms();
  std::erase_if(quotients, [](const Term& term) {
    const Atom* atom = AsQuotient(term);
    return atom == nullptr || atom->operands[0].Bulk() >= kIndexLimit ||
           atom->operands[1].Bulk() >= kIndexLimit;
  });
  if (quotients.size() > kQuotientLimit) return {};
  std::vector<Digit> remainders;
  for (const Term& term : quotients) {
    const Atom& coarse = *AsQuotient(term);
    remainders.push_back(RemainderOf(term));
    for (const Term& finer : quotients) {
      const std::optional<Int> ratio = RatioOf(*AsQuotient(finer), coarse);
      if (!ratio) continue;
      // The finer quotient may have shed whole terms that the coarser still has, or the reverse.
      remainders.push_back(RemainderOf(coarse.operands[0] * *ratio / coarse.operands[1], *ratio));
      remainders.push_back(RemainderOf(Expr(0, {{1, finer.factors}}), *ratio));
    }
  }
  return remainders;
}

// Gives `digit` the weight that leaves fewest terms of `sum`, and returns how many it saves.
size_t Weigh(Digit& digit, const Expr& sum) {
  size_t fewest = sum.terms().size();
  for (const Term& term : digit.value.terms()) {
    const auto same = std::ranges::find(sum.terms(), term.factors, &Term::factors);
    if (same == sum.terms().end() || same->coefficient % term.coefficient != 0) continue;
    const Int weight = same->coefficient / term.coefficient;
    if (weight == digit.weight) continue;
    const size_t left = (sum - digit.value * weight).terms().size();
    if (left >= fewest) continue;
    fewest = left;
    digit.weight = weight;
  }
  return sum.terms().size() - fewest;
}

// Of the remainders that shorten `sum`, the one that spans least. So `i % 24` comes out
// before `i % 240`, which takes up the same terms.
std::optional<Digit> NextRemainder(const Expr& sum) {
  std::optional<Digit> best;
  for (Digit& digit : RemaindersToTry(sum)) {
    if (Weigh(digit, sum) == 0) continue;
    const auto span = [](const Digit& one) { return Abs(one.weight) * (one.range.most + 1); };
    if (!best || span(digit) < span(*best)) best = std::move(digit);
  }
  return best;
}

// In `choice` and in the terms of its sides, as often as each is met. It stops past the limit.
int CountChoices(const Atom& choice) {
  std::vector<const Atom*> found = {&choice};
  for (size_t i = 0; i < found.size() && std::ssize(found) <= kChoiceLimit; ++i) {
    for (const size_t side : {1, 2}) {
      for (const Term& term : found[i]->operands[side].terms()) {
        if (term.factors[0]->kind == Atom::Kind::kSelect) found.push_back(term.factors[0].get());
      }
    }
  }
  return static_cast<int>(found.size());
}

// `c ? 1312 : 5408` is 1312 + 4096 (c ? 0 : 1). An unrolled loop starts at such a choice, after the
// trips that were peeled off it.
DigitSum ChoiceInSteps(const Atom& choice) {
  std::array sides = {InTerms(choice.operands[1]), InTerms(choice.operands[2])};
  const Int base = std::min(sides[0].constant, sides[1].constant);
  Int step = Abs(sides[0].constant - sides[1].constant);
  for (const DigitSum& side : sides) {
    for (const Digit& digit : side.digits) step = Gcd(step, digit.weight);
  }
  if (step == 0) return {base};
  for (DigitSum& side : sides) {
    side.constant = (side.constant - base) / step;
    for (Digit& digit : side.digits) digit.weight = digit.weight / step;
  }
  const Interval range{CeilDiv(choice.range.least - base, step), (choice.range.most - base) / step};
  return {base, {{step, Select(choice.operands[0], sides[0].ToExpr(), sides[1].ToExpr()), range}}};
}

DigitSum InSteps(const std::vector<AtomPtr>& factors) {
  const Atom& atom = *factors[0];
  if (factors.size() == 1 && atom.kind == Atom::Kind::kSelect &&
      CountChoices(atom) <= kChoiceLimit) {
    return ChoiceInSteps(atom);
  }
  const Expr value(0, {{1, factors}});
  return {0, {{1, value, factors.size() == 1 ? atom.range : value.Range()}}};
}

}  // namespace

const Atom* AsQuotient(const Term& term) {
  const Atom& atom = *term.factors[0];
  const bool is_one = term.factors.size() == 1 && atom.kind == Atom::Kind::kQuotient &&
                      atom.operands[1].IsConstant();
  return is_one ? &atom : nullptr;
}

Expr DigitSum::ToExpr() const {
  Int whole = constant;
  std::vector<Term> terms;
  for (const Digit& digit : digits) {
    whole += digit.weight * digit.value.constant();
    for (const Term& term : digit.value.terms()) {
      terms.push_back({digit.weight * term.coefficient, term.factors});
    }
  }
  return {whole, std::move(terms)};
}

Interval DigitSum::Range() const {
  Interval sum{constant, constant};
  for (const Digit& digit : digits) {
    const Int first = digit.weight * digit.range.least;
    const Int last = digit.weight * digit.range.most;
    sum = {sum.least + std::min(first, last), sum.most + std::max(first, last)};
  }
  return sum;
}

DigitSum InTerms(const Expr& sum) {
  DigitSum terms{sum.constant()};
  for (const Term& term : sum.terms()) {
    DigitSum one = InSteps(term.factors);
    terms.constant += term.coefficient * one.constant;
    for (Digit& digit : one.digits) {
      digit.weight *= term.coefficient;
      terms.digits.push_back(std::move(digit));
    }
  }
  return terms;
}

DigitSum InDigits(const Expr& sum) {
  std::vector<Digit> remainders;
  Expr rest = sum;
  while (std::optional<Digit> digit = NextRemainder(rest)) {
    rest = rest - digit->value * digit->weight;
    remainders.push_back(std::move(*digit));
  }
  DigitSum whole = InTerms(rest);
  whole.digits.insert(whole.digits.end(), remainders.begin(), remainders.end());
  return whole;
}

}  // namespace doorbell::verify
