#include "verify/launch/checkers/digit_sum.h"

#include <algorithm>
#include <optional>
#include <utility>

namespace doorbell::verify {
namespace {

// Sums with more quotients than this are hashes, not indices.
constexpr size_t kQuotientLimit = 12;

Digit RemainderOf(const Expr& dividend, Int radix) { return {0, dividend % radix, {0, radix - 1}}; }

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
  std::erase_if(quotients, [](const Term& term) { return AsQuotient(term) == nullptr; });
  if (quotients.size() > kQuotientLimit) return {};
  std::vector<Digit> remainders;
  for (const Term& term : quotients) {
    const Atom& coarse = *AsQuotient(term);
    remainders.push_back(RemainderOf(coarse.operands[0], coarse.operands[1].constant()));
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
    const Expr value(0, {{1, term.factors}});
    terms.digits.push_back({term.coefficient, value,
                            term.factors.size() == 1 ? term.factors[0]->range : value.Range()});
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
