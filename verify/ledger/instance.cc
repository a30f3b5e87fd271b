#include "verify/ledger/instance.h"
#include "program/program.h"

namespace doorbell::verify {

std::vector<Argument> Substituted(std::vector<Argument> arguments,
                                  const Substitution& replacements) {
  for (Argument& argument : arguments) {
    argument.value = argument.value.Substitute(replacements);
    if (argument.bound) argument.bound->bytes = argument.bound->bytes.Substitute(replacements);
  }
  return arguments;
}

Instance Instance::Substituted(const Substitution& replacements) const {
  Instance copy = *this;
  copy.arguments = verify::Substituted(arguments, replacements);
  for (Expr& trip : copy.place.trips) trip = trip.Substitute(replacements);
  for (LoopValue& loop : copy.place.context.loops) loop.value = loop.value.Substitute(replacements);
  Context& context = copy.place.context;
  for (LoopValue& param : context.params) param.value = param.value.Substitute(replacements);
  context.reached = context.reached.Substitute(replacements);
  for (Expr& extent : copy.grid) extent = extent.Substitute(replacements);
  return copy;
}

Instance Instance::Iteration(const Assignment& values) const {
  Substitution fixed;
  const auto fix = [&](const Expr& expr) {
    for (const Variable& variable : expr.Variables()) {
      fixed[variable] = Expr(variable).Evaluate(values);
    }
  };
  for (const Variable& counter : counters()) fixed[counter] = Expr(counter).Evaluate(values);
  fix(place.context.reached);
  std::ranges::for_each(grid, fix);
  for (const Argument& argument : arguments) {
    fix(argument.value);
    if (argument.bound) fix(argument.bound->bytes);
  }
  return Substituted(fixed);
}

}  // namespace doorbell::verify
