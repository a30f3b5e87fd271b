#include "verify/exec/opaque_values.h"

#include <algorithm>
#include <iterator>
#include <unordered_set>
#include <utility>

namespace doorbell::verify {
namespace {

// Whether the sign of `sum` is the same whatever its `varying` terms are, as that of `thread - 32`
// is for any lane. It is if they cannot carry the others past a multiple of their common divisor.
bool SignIgnores(const Expr& sum, std::vector<Term> varying) {
  const Expr low(sum.constant(), std::move(varying));
  const Int step = (sum - low).CommonDivisor();
  return step != 0 && low.Range().least / step == low.Range().most / step;
}

bool MayVaryWith(const Expr& expr, const std::set<Variable>& variables) {
  std::unordered_set<const Atom*> varying;
  const auto varies = [&](const Term& term) {
    return std::ranges::any_of(term.factors, [&](auto& f) { return varying.contains(f.get()); });
  };
  const auto has_varying = [&](const Expr& sum) {
    return std::ranges::any_of(sum.terms(), varies);
  };
  for (const AtomPtr& atom : expr.Atoms()) {
    bool does_vary = atom->kind == Atom::Kind::kVariable
                         ? variables.contains(Variable(atom))
                         : std::ranges::any_of(atom->operands, has_varying);
    if (does_vary && atom->kind == Atom::Kind::kIsNegative) {
      std::vector<Term> terms;
      std::ranges::copy_if(atom->operands[0].terms(), std::back_inserter(terms), varies);
      does_vary = !SignIgnores(atom->operands[0], std::move(terms));
    }
    if (does_vary) varying.insert(atom.get());
  }
  return has_varying(expr);
}

}  // namespace

Variable OpaqueValues::Make(Interval range, SharedBy scope, const std::vector<Expr>& inputs,
                            std::optional<OpaqueValue::Cell> cell) {
  Variable variable(fmt::format("opaque {}", count()), range);
  OpaqueValue value{scope, {}, std::move(cell), count()};
  for (const Expr& input : inputs) value.depends_on.merge(input.Variables());
  if (scope == SharedBy::kThread ||
      std::ranges::any_of(value.depends_on, [&](auto& v) { return lane_digits_.contains(v); })) {
    lane_digits_.insert(variable);
  }
  if (scope < SharedBy::kBlock ||
      std::ranges::any_of(value.depends_on, [&](auto& v) { return thread_digits_.contains(v); })) {
    thread_digits_.insert(variable);
  }
  trace_.opaque.emplace(variable, std::move(value));
  return variable;
}

Variable OpaqueValues::For(const sass::RegisterId& id) {
  if (id.file == sass::Operand::Kind::kNone) return Make({-Int::Pow2(62), Int::Pow2(62)});
  return Make({0, sass::Operand{id.file, 0}.IsPredicate() ? 1 : UINT32_MAX},
              IsUniform(id.file) ? SharedBy::kWarp : SharedBy::kThread);
}

std::set<Variable> OpaqueValues::MadeSince(size_t count, const Expr& expr) const {
  std::set<Variable> made = expr.Variables();
  std::erase_if(made, [&](const Variable& variable) {
    const auto found = trace_.opaque.find(variable);
    return found == trace_.opaque.end() || found->second.ordinal < count;
  });
  return made;
}

bool OpaqueValues::DiffersByLane(const Expr& expr) const { return MayVaryWith(expr, lane_digits_); }

SharedBy OpaqueValues::WhoShares(const Expr& expr) const {
  if (DiffersByLane(expr)) return SharedBy::kThread;
  const auto differs = [&](const Variable& variable) { return thread_digits_.contains(variable); };
  return std::ranges::any_of(expr.Variables(), differs) ? SharedBy::kWarp : SharedBy::kBlock;
}

}  // namespace doorbell::verify
