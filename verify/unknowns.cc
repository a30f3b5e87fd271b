#include "verify/unknowns.h"

#include <algorithm>

namespace doorbell::verify {

Variable Unknowns::Make(Interval range, Unknown::Scope scope, const std::vector<Expr>& inputs,
                        std::optional<Unknown::Cell> cell) {
  Variable variable(fmt::format("unknown {}", count()), range);
  Unknown unknown{scope, {}, std::move(cell), count()};
  for (const Expr& input : inputs) unknown.depends_on.merge(input.Variables());
  if (scope == Unknown::Scope::kThread ||
      std::ranges::any_of(unknown.depends_on, [&](auto& v) { return lane_digits_.contains(v); })) {
    lane_digits_.insert(variable);
  }
  if (scope < Unknown::Scope::kBlock || std::ranges::any_of(unknown.depends_on, [&](auto& v) {
        return thread_digits_.contains(v);
      })) {
    thread_digits_.insert(variable);
  }
  trace_.unknowns.emplace(variable, std::move(unknown));
  return variable;
}

Variable Unknowns::For(const sass::RegisterId& id) {
  if (id.file == sass::Operand::Kind::kNone) return Make({-Int::Pow2(62), Int::Pow2(62)});
  return Make({0, sass::Operand{id.file}.IsPredicate() ? 1 : UINT32_MAX},
              IsUniform(id.file) ? Unknown::Scope::kWarp : Unknown::Scope::kThread);
}

std::set<Variable> Unknowns::MadeSince(size_t count, const Expr& expr) const {
  std::set<Variable> made = expr.Variables();
  std::erase_if(made, [&](const Variable& variable) {
    const auto found = trace_.unknowns.find(variable);
    return found == trace_.unknowns.end() || found->second.ordinal < count;
  });
  return made;
}

bool Unknowns::DiffersByLane(const Expr& expr) const {
  return std::ranges::any_of(expr.Variables(), [&](auto& v) { return lane_digits_.contains(v); });
}

Unknown::Scope Unknowns::SharedBy(const Expr& expr) const {
  if (DiffersByLane(expr)) return Unknown::Scope::kThread;
  const auto differs = [&](const Variable& variable) { return thread_digits_.contains(variable); };
  return std::ranges::any_of(expr.Variables(), differs) ? Unknown::Scope::kWarp
                                                        : Unknown::Scope::kBlock;
}

}  // namespace doorbell::verify
