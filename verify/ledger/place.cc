#include "verify/ledger/place.h"

#include <algorithm>
#include <iterator>
#include <set>

namespace doorbell::verify {

std::vector<std::pair<std::string, Int>> Place::Named(const Assignment& values) const {
  std::vector<std::pair<std::string, Int>> named;
  for (const auto& [name, value] : context.loops) named.emplace_back(name, value.Evaluate(values));
  for (const auto& [name, value] : context.params) {
    if (std::ranges::all_of(value.Variables(), [&](auto& v) { return values.contains(v); })) {
      named.emplace_back(name, value.Evaluate(values));
    }
  }
  return named;
}

std::vector<Expr> Place::Order() const {
  std::vector<Expr> order = trips;
  for (const LoopValue& param : context.params) order.push_back(param.value);
  return order;
}

std::vector<Variable> Place::SearchOrder(const Expr& condition) const {
  std::vector<Variable> order = context.counters;
  if (context.params.empty()) return order;
  const std::set<Variable> mentioned = condition.Variables();
  for (const LoopValue& param : context.params) {
    std::ranges::copy_if(param.value.Variables(), std::back_inserter(order),
                         [&](const Variable& variable) { return mentioned.contains(variable); });
  }
  return order;
}

std::string Place::Describe(const Assignment& values) const {
  std::string text;
  for (const auto& [name, value] : Named(values)) {
    text += fmt::format("{}{} = {}", text.empty() ? "at " : ", ", name, value);
  }
  return text.empty() ? text : text + ": ";
}

}  // namespace doorbell::verify
