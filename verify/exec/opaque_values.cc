#include "verify/exec/opaque_values.h"

#include <algorithm>

namespace doorbell::verify {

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

bool OpaqueValues::DiffersByLane(const Expr& expr) const {
  return std::ranges::any_of(expr.Variables(), [&](auto& v) { return lane_digits_.contains(v); });
}

SharedBy OpaqueValues::WhoShares(const Expr& expr) const {
  if (DiffersByLane(expr)) return SharedBy::kThread;
  const auto differs = [&](const Variable& variable) { return thread_digits_.contains(variable); };
  return std::ranges::any_of(expr.Variables(), differs) ? SharedBy::kWarp : SharedBy::kBlock;
}

}  // namespace doorbell::verify
