#include "verify/trace/launch_inputs.h"

#include <set>

#include "verify/ledger/instance.h"

namespace doorbell::verify {

LaunchInputs LaunchInputs::Substituted(const Substitution& replacements) const {
  LaunchInputs copy = *this;
  for (Expr& extent : copy.grid) extent = extent.Substitute(replacements);
  copy.arguments = verify::Substituted(arguments, replacements);
  copy.iterations.reached = iterations.reached.Substitute(replacements);
  std::erase_if(copy.iterations.order,
                [&](const Variable& variable) { return replacements.contains(variable); });
  return copy;
}

LaunchInputs LaunchInputs::At(const Assignment& values) const {
  std::set<Variable> variables = VariablesOf(grid, arguments);
  variables.merge(iterations.reached.Variables());
  return Substituted(FixedAt(variables, values));
}

}  // namespace doorbell::verify
