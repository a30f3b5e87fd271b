#include "verify/trace/remainders.h"

#include <optional>
#include <utility>

namespace doorbell::verify {
namespace {

// The quotient by a number that `term` is a multiple of, or null.
const Atom* QuotientOfTerm(const Term& term) {
  const Atom& atom = *term.factors[0];
  const bool is_quotient = term.factors.size() == 1 && atom.kind == Atom::Kind::kQuotient &&
                           atom.operands[1].IsConstant();
  return is_quotient ? &atom : nullptr;
}

// A unit that divides `multiple`, such that value / unit has lost a quotient by it; and that value.
std::optional<std::pair<Int, Expr>> InUnits(const Expr& value, Int multiple) {
  for (const Term& term : value.terms()) {
    const Atom* quotient = QuotientOfTerm(term);
    const Int unit = Abs(term.coefficient);
    // A wrap is left as it is, since a test of the other word may yet join it.
    if (quotient == nullptr || !quotient->operands[1].Is(unit) || multiple % unit != 0 ||
        unit >= Int::Pow2(31)) {
      continue;
    }
    Expr units = value / unit;
    if (units.Atoms().size() < value.Atoms().size()) return std::pair(unit, std::move(units));
  }
  return std::nullopt;
}

}  // namespace

Expr IsBelowZero(const Expr& value) {
  const auto coarse = InUnits(value, 0);
  if (!coarse) return Less(value, 0);
  const Expr& units = coarse->second;
  const Atom* quotient = units.terms().size() == 1 ? QuotientOfTerm(units.terms()[0]) : nullptr;
  if (quotient == nullptr) return IsBelowZero(units);
  // A bound on a quotient is one on its dividend.
  const Int multiple = units.terms()[0].coefficient;
  const Int edge =
      multiple > 0 ? CeilDiv(-units.constant(), multiple) : units.constant() / -multiple + 1;
  const Expr is_short = Less(quotient->operands[0], quotient->operands[1] * edge);
  return multiple > 0 ? is_short : Not(is_short);
}

Expr CoarseQuotient(const Expr& value, Int divisor) {
  const auto coarse = InUnits(value, divisor);
  return coarse ? CoarseQuotient(coarse->second, divisor / coarse->first) : value / divisor;
}

}  // namespace doorbell::verify
