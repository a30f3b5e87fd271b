#include "plan/extrapolate.h"

#include "program/argument.h"

namespace doorbell {
namespace {

void ExtrapolateLaunch(Launch& launch, const Launch& next, const Expr& counter) {
  if (launch.image != next.image || launch.arguments.size() != next.arguments.size()) return;
  const auto extend = [&](Expr& value, const Expr& then) {
    value = value + (then - value) * counter;
  };
  for (size_t i = 0; i < launch.arguments.size(); ++i) {
    Argument& argument = launch.arguments[i];
    extend(argument.value, next.arguments[i].value);
    if (argument.bound && next.arguments[i].bound) {
      extend(argument.bound->bytes, next.arguments[i].bound->bytes);
      std::optional<Expr>& at = argument.bound->at;
      if (at) extend(*at, next.arguments[i].bound->at.value_or(0));
    }
  }
}

}  // namespace

Block Extrapolate(Block first, const Block& second, const Expr& counter) {
  for (size_t i = 0; i < first.size(); ++i) {
    const bool alike = i < second.size() && first[i].index() == second[i].index();
    const Statement next = alike ? second[i] : first[i];
    if (auto* launch = std::get_if<Launch>(&first[i])) {
      ExtrapolateLaunch(*launch, std::get<Launch>(next), counter);
    } else if (auto* loop = std::get_if<Loop>(&first[i])) {
      const Loop& other = std::get<Loop>(next);
      loop->body = Extrapolate(loop->body, other.counter == loop->counter ? other.body : loop->body,
                               counter);
      loop->samples.clear();  // They stay with the sample that they belong to.
    } else {
      auto& branch = std::get<Branch>(first[i]);
      branch.if_true = Extrapolate(branch.if_true, std::get<Branch>(next).if_true, counter);
      branch.if_false = Extrapolate(branch.if_false, std::get<Branch>(next).if_false, counter);
    }
  }
  return first;
}

}  // namespace doorbell
