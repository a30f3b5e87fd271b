#pragma once

#include <span>

#include "base/int.h"
#include "program/argument.h"
#include "program/expr/expr.h"

namespace doorbell {

// Expr::Range for one iteration after another, with the work that they share done once.
class IterationRange {
 public:
  IterationRange(const Expr& expr, const std::vector<RepeatSpan>& repeats);

  // Holds the value for all params, and is exact if there are none. One counter for each repeat.
  Interval At(std::span<const uint64_t> counters) const;

 private:
  std::vector<Variable> counters_;
  Interval start_;
  std::vector<Interval> steps_;  // By depth.
  Expr curved_;                  // The terms that do not move in even steps.
  bool curves_with_run_ = false;
};

}  // namespace doorbell
