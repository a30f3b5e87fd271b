#include "verify/solve/bisect.h"

#include <algorithm>
#include <array>

#include "base/int.h"

namespace doorbell::verify {
namespace {

struct Search {
  const std::vector<Variable>& order;
  int budget;
  Answer answer{Answer::kNone};

  // `part` is the condition with order[level] cut down to `narrowed`, and those before it fixed.
  // Returns true once the search is over.
  bool Visit(const Expr& part, size_t level, const Variable& narrowed) {
    if (part.Is(0)) return false;
    if (--budget < 0) {
      answer.status = Answer::kUnknown;
      return true;
    }
    const auto [least, most] = narrowed.range();
    if (least < most && part.Variables().contains(narrowed)) {
      const Int middle = least + (most - least) / 2;
      return std::ranges::any_of(std::array{Interval{least, middle}, Interval{middle + 1, most}},
                                 [&](const Interval& range) {
                                   const Variable half(fmt::format("half {}", level), range);
                                   return Visit(part.Substitute({{narrowed, half}}), level, half);
                                 });
    }
    answer.values[order[level]] = least;
    if (level + 1 < order.size()) return Visit(part, level + 1, order[level + 1]);
    answer.status = Answer::kFound;
    return true;
  }
};

}  // namespace

Answer Bisect(const Expr& condition, std::vector<Variable> order, int budget) {
  if (condition.IsConstant()) return {condition.Is(0) ? Answer::kNone : Answer::kFound};
  for (const Variable& variable : condition.Variables()) {
    if (std::ranges::count(order, variable) == 0) order.push_back(variable);
  }
  Search search{order, budget};
  search.Visit(condition, 0, order[0]);
  return search.answer;
}

}  // namespace doorbell::verify
