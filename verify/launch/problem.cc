#include "verify/launch/problem.h"

#include <algorithm>
#include <iterator>
#include <numeric>

#include "program/argument.h"
#include "program/expr/expr.h"
#include "program/program.h"

namespace doorbell::verify {
namespace {

bool MayOverlap(const Argument& a, const Argument& b) {
  if (!a.bound || !b.bound || a.bound->buffer != b.bound->buffer) return false;
  const Expr gap = b.value - a.value;
  return !All({Less(-b.bound->bytes, gap), Less(gap, a.bound->bytes)}).Is(0);
}

// For each argument, the first that it is linked to by a chain of slices that may overlap.
std::vector<size_t> FirstOfStorage(const std::vector<Argument>& arguments) {
  std::vector<size_t> first(arguments.size());
  std::iota(first.begin(), first.end(), 0);
  for (size_t i = 0; i < arguments.size(); ++i) {
    for (size_t earlier = 0; earlier < i; ++earlier) {
      if (first[earlier] == first[i] || !MayOverlap(arguments[earlier], arguments[i])) continue;
      const auto [kept, dropped] = std::minmax({first[earlier], first[i]});
      std::ranges::replace(first, dropped, kept);
    }
  }
  return first;
}

}  // namespace

LaunchInputs InputsOf(const Instance& launch, const std::vector<Buffer>& buffers) {
  LaunchInputs inputs{launch.grid, launch.block, launch.dynamic_shared_bytes, launch.arguments};
  const std::vector<size_t> first = FirstOfStorage(launch.arguments);
  for (size_t i = 0; i < first.size(); ++i) {
    Argument& argument = inputs.arguments[i];
    if (!argument.bound) continue;
    if (first[i] == i) {
      const Buffer& buffer = buffers[argument.bound->buffer];
      argument.bound->buffer = inputs.storages.size();
      inputs.storages.push_back(
          {IsReadOnly(buffer.role), buffer.role == Role::kStatic, buffer.elements});
    }
    argument.bound->buffer = inputs.arguments[first[i]].bound->buffer;
    argument.bound->text.clear();
    const Expr& origin = launch.arguments[first[i]].value;
    argument.value = argument.value - origin + origin % kWidestAccess;
  }

  const Context& context = launch.place.context;
  std::set<Variable> mentioned = VariablesOf(inputs.grid, inputs.arguments);
  mentioned.merge(context.reached.Variables());
  std::vector<Variable> order = context.counters;
  for (const LoopValue& param : context.params) {
    std::ranges::copy(param.value.Variables(), std::back_inserter(order));
  }
  std::erase_if(order, [&](const Variable& variable) { return !mentioned.contains(variable); });
  inputs.iterations = {context.reached, std::move(order)};
  return inputs;
}

}  // namespace doorbell::verify
