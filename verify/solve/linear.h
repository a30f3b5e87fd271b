// Decides most linear conditions in a small part of the time that Z3 takes, and some, such as those
// on an index's digits, on which Z3 stalls.
//
// It solves the constraints that must hold (projection.h). If the values break an "or", it tries
// each side of that in turn; if they are not whole, it tries below and above. So there is no
// solution only if each case has ended in a contradiction. It keeps nothing between calls.
#pragma once

#include <cstdint>
#include <vector>

#include "program/expr/expr.h"
#include "verify/solve/bisect.h"

namespace doorbell::verify {

// Whether all of `conditions`, which must be linear, can hold. Those after the first are heeded
// only when they are broken, and in their order. It takes its work off `budget`, and gives up if
// that is spent.
Answer DecideLinear(const std::vector<Expr>& conditions, int64_t& budget);

}  // namespace doorbell::verify
