#include "program/expr/polynomials.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <utility>
#include <vector>

#include "program/expr/atom_table.h"

namespace doorbell {
namespace {

// Far enough below Int's limit that nothing is sealed, which would hide the terms.
constexpr double kMostBulk = 0x1p110;

std::optional<Term> TermQuotient(const Term& a, const Term& b) {
  if (a.coefficient % b.coefficient != 0 ||
      !std::ranges::includes(a.factors, b.factors, AtomPrecedes)) {
    return std::nullopt;
  }
  Term quotient{a.coefficient / b.coefficient, {}};
  std::ranges::set_difference(a.factors, b.factors, std::back_inserter(quotient.factors),
                              AtomPrecedes);
  return quotient;
}

std::vector<Term> TermsAndConstant(const Expr& expr) {
  std::vector<Term> terms = expr.terms();
  if (expr.constant() != 0) terms.push_back({expr.constant(), {}});
  return terms;
}

size_t CountTerms(const Expr& expr) { return expr.terms().size() + (expr.constant() != 0 ? 1 : 0); }

}  // namespace

Expr CofactorOf(const Expr& expr, const AtomPtr& atom) {
  std::vector<Term> terms;
  for (const Term& term : expr.terms()) {
    if (auto rest = TermQuotient(term, {1, {atom}})) terms.push_back(std::move(*rest));
  }
  return {0, std::move(terms)};
}

Expr WholePart(const Expr& dividend, const Expr& divisor) {
  if (divisor.Is(0)) return 0;
  const Term leading = std::ranges::max(TermsAndConstant(divisor), {},
                                        [](const Term& term) { return term.factors.size(); });
  Expr whole;
  Expr rest = dividend;
  for (const Term& term : TermsAndConstant(dividend)) {
    const std::optional<Term> quotient = TermQuotient(term, leading);
    if (!quotient) continue;
    const Expr part(0, {*quotient});
    if (part.Bulk() * divisor.Bulk() >= kMostBulk) continue;
    Expr less = rest - part * divisor;
    if (CountTerms(less) + CountTerms(divisor) != CountTerms(rest)) continue;
    whole = whole + part;
    rest = std::move(less);
  }
  return whole;
}

}  // namespace doorbell
