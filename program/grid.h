// What a launch's grid may depend on. In
//
//   param n : i32 in 0..9
//   for i in 0..4 { k<<<(i, 2), 32>>>()    k<<<(i, n), 32>>>() }
//
// both grids follow a counter, and neither launch is sent at i = 0. The first is known once the
// plan is built. The second depends on the run too.
#pragma once

#include <algorithm>

#include "program/argument.h"
#include "program/expr/expr.h"

namespace doorbell {

inline bool FollowsCounters(const Expr& expr) {
  return !expr.IsConstant() && std::ranges::any_of(expr.Variables(), IsRepeatCounter);
}

inline bool GridFollowsCounters(const Extents& grid) {
  return std::ranges::any_of(grid, FollowsCounters);
}

inline bool GridDependsOnRun(const Extents& grid) {
  return std::ranges::any_of(grid,
                             [](const Expr& e) { return !e.IsConstant() && DependsOnRun(e); });
}

// IsSent, in one iteration of one run.
inline bool IsSentAt(const Extents& grid, const Assignment& values) {
  return std::ranges::none_of(grid, [&](const Expr& e) { return e.Evaluate(values) == 0; });
}

// The iterations that proofs about a launch must cover. Those in which it is not sent touch
// nothing, and their arguments need not make sense.
inline Expr SentIterations(const Extents& grid) {
  return GridFollowsCounters(grid) ? IsSent(grid) : 1;
}

}  // namespace doorbell
