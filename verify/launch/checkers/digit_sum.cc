#include "verify/launch/checkers/digit_sum.h"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <utility>

#include "verify/solve/atoms.h"

namespace doorbell::verify {
namespace {

// Sums with more quotients than this are hashes, not indices.
constexpr size_t kQuotientLimit = 12;
// Nor is a quotient of a number, or by one, from this size up. Products of those could overflow.
constexpr double kIndexLimit = 0x1p52;
// Quotients within quotients are shortened to this depth.
constexpr int kNestingLimit = 4;
// Choices within choices are taken apart up to this many.
constexpr int kChoiceLimit = 16;

// (256 b + t) / 4096 is b / 16 if t < 256. Gives nothing if no low digits can be left out.
std::optional<Expr> WithoutLowDigits(const AtomPtr& atom) {
  if (atom->kind != Atom::Kind::kQuotient || !atom->operands[1].IsConstant()) return std::nullopt;
  const Expr& dividend = atom->operands[0];
  const Int divisor = atom->operands[1].constant();
  Int unit = 1;
  std::optional<Expr> shorter;
  for (const Term& term : dividend.terms()) {
    const Int candidate = Gcd(term.coefficient, divisor);
    if (candidate <= unit) continue;
    std::vector<Term> terms = dividend.terms();
    std::erase_if(terms, [&](const Term& one) { return one.coefficient % candidate == 0; });
    const Expr low(dividend.constant() % candidate, std::move(terms));
    const Interval range = low.Range();
    if (range.least < 0 || range.most >= candidate) continue;
    unit = candidate;
    shorter = (dividend - low) / divisor;
  }
  return shorter;
}

// The same value. Quotients that are equal, but were reached in different ways, become one atom.
Expr WithShortQuotients(Expr sum) {
  for (int depth = 0; depth < kNestingLimit && !sum.IsAffine(); ++depth) {
    const Expr before = std::exchange(sum, ReplaceAtoms(sum, WithoutLowDigits));
    if (sum == before) break;
  }
  return sum;
}

Digit RemainderOf(const Expr& dividend, Int radix) {
  return {0, WithShortQuotients(dividend % radix), {0, radix - 1}};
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

std::vector<Term> QuotientsIn(const Expr& sum) {
  std::vector<Term> quotients = sum.terms();
  std::erase_if(quotients, [](const Term& term) {
    const Atom* atom = AsQuotient(term);
    return atom == nullptr || atom->operands[0].Bulk() >= kIndexLimit ||
           atom->operands[1].Bulk() >= kIndexLimit;
  });
  return quotients.size() <= kQuotientLimit ? quotients : std::vector<Term>();
}

// Remainders are taken out in the order of their quotients' ranks: one whose dividend has another
// in it comes before that, and i / 24 before i / 240.
std::pair<int, ptrdiff_t> RankOf(const Term& quotient, const std::vector<Term>& quotients) {
  const auto is_finer = [&](const Term& other) {
    return RatioOf(*AsQuotient(other), *AsQuotient(quotient)).has_value();
  };
  return {-AsQuotient(quotient)->depth, std::ranges::count_if(quotients, is_finer)};
}

// For i / 240 beside i / 24, these are i / 24 % 10 and i % 240. The least radix is first.
std::vector<Digit> RemaindersOf(const Term& quotient, const std::vector<Term>& quotients) {
  const Atom& coarse = *AsQuotient(quotient);
  std::vector<Digit> remainders;
  for (const Term& finer : quotients) {
    const std::optional<Int> ratio = RatioOf(*AsQuotient(finer), coarse);
    if (!ratio) continue;
    // The finer quotient may have shed whole terms that the coarser still has, or the reverse.
    remainders.push_back(RemainderOf(coarse.operands[0] * *ratio / coarse.operands[1], *ratio));
    remainders.push_back(RemainderOf(Expr(0, {{1, finer.factors}}), *ratio));
  }
  std::ranges::stable_sort(remainders, {}, [](const Digit& digit) { return digit.range.most; });
  remainders.push_back(RemainderOf(coarse.operands[0], coarse.operands[1].constant()));
  return remainders;
}

// Gives `digit` the weight that leaves fewest terms of `sum`, and returns how many it saves. In a
// tie the weight comes from its dividend, since its `quotient` may be a digit of the sum too.
size_t Weigh(Digit& digit, const Term& quotient, const Expr& sum) {
  std::vector<Term> terms = digit.value.terms();
  std::ranges::stable_sort(terms, {},
                           [&](const Term& term) { return term.factors == quotient.factors; });
  size_t fewest = sum.terms().size();
  for (const Term& term : terms) {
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

// Of the first rank that has one which shortens `sum`, the one that shortens it most.
std::optional<Digit> NextRemainder(const Expr& sum) {
  const std::vector<Term> quotients = QuotientsIn(sum);
  std::map<std::pair<int, ptrdiff_t>, std::vector<Term>> by_rank;
  for (const Term& quotient : quotients) by_rank[RankOf(quotient, quotients)].push_back(quotient);
  for (const auto& [rank, alike] : by_rank) {
    std::optional<Digit> best;
    size_t most_saved = 0;
    for (const Term& quotient : alike) {
      for (Digit& digit : RemaindersOf(quotient, quotients)) {
        const size_t saved = Weigh(digit, quotient, sum);
        if (saved <= most_saved) continue;
        most_saved = saved;
        best = std::move(digit);
      }
    }
    if (best) return best;
  }
  return std::nullopt;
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
  Expr rest = WithShortQuotients(sum);
  while (std::optional<Digit> digit = NextRemainder(rest)) {
    rest = rest - digit->value * digit->weight;
    remainders.push_back(std::move(*digit));
  }
  DigitSum whole = InTerms(rest);
  whole.digits.insert(whole.digits.end(), remainders.begin(), remainders.end());
  return whole;
}

}  // namespace doorbell::verify
