#pragma once

#include <vector>

#include "program/expr/expr.h"

namespace doorbell::verify {

// Whether some values of a condition's variables make it true.
struct Answer {
  enum Status { kNone, kFound, kUnknown };

  Status status = kUnknown;
  Assignment values;
};

// Walks all cases without Z3, halving ranges and dropping the halves that are plainly false. It
// splits the variables of `order` first, and finds the least values in that order. It gives up
// after `budget` steps.
Answer Bisect(const Expr& condition, std::vector<Variable> order, int budget);

}  // namespace doorbell::verify
