#include "verify/instance.h"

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
  return copy;
}

Instance Instance::Iteration(const Assignment& values) const {
  Substitution fixed;
  for (const Variable& counter : counters()) fixed[counter] = Expr(counter).Evaluate(values);
  return Substituted(fixed);
}

}  // namespace doorbell::verify
