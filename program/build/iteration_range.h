#pragma once

#include <span>

#include "base/int.h"
#include "program/argument.h"
#include "program/expr/expr.h"

namespace doorbell {

// The range of an expression in one iteration after another, faster than Expr::Range of each.
//
// With a param n in 0..4 and a counter i, 16 * i + n + i * i is split once into a start (n, 0 to
// 3), a step (16 for each i) and the nonlinear rest (i * i). At i = 2 that gives 36 to 39.
class IterationRange {
 public:
  IterationRange(const Expr& expr, const std::vector<RepeatSpan>& repeats);

  // Takes one counter for each repeat. The result covers all params, and is exact if there are
  // none.
  Interval At(std::span<const uint64_t> counters) const;

 private:
  std::vector<Variable> counters_;
  Interval start_;
  std::vector<Interval> steps_;  // By depth.
  Expr nonlinear_;               // The terms that are not linear in one counter.
  bool nonlinear_has_params_ = false;
};

}  // namespace doorbell
