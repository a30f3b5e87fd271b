#include "plan/tabulate.h"

#include "base/diagnostic.h"
#include "base/int.h"

namespace doorbell {

Expr Tabulate(const std::vector<Variable>& counters, std::string_view what,
              const std::function<Expr(const Substitution&)>& leaf, const JoinHalves& join) {
  Int iterations = 1;
  for (const Variable& counter : counters) {
    iterations *= counter.range().most + 1;
    if (iterations > kTableLimit) {
      throw LimitError(fmt::format("{} may depend on loop variables over at most {} iterations",
                                   what, kTableLimit));
    }
  }
  Substitution iteration;
  const std::function<Expr(size_t, Interval)> halve = [&](size_t level, Interval range) {
    if (range.least == range.most) {
      iteration[counters[level]] = range.least;
      return level + 1 == counters.size() ? leaf(iteration)
                                          : halve(level + 1, counters[level + 1].range());
    }
    const Int middle = (range.least + range.most) / 2;
    const Expr low = halve(level, {range.least, middle});
    return join(LessEqual(counters[level], middle), low, halve(level, {middle + 1, range.most}));
  };
  return counters.empty() ? leaf({}) : halve(0, counters[0].range());
}

}  // namespace doorbell
