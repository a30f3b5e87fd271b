// A *way* is a condition under which a pattern is sure to hold a given byte. For a store at
// `4 * thread` under `thread < n`, one way for byte b is `0 <= b / 4 < n`: the guard, and the check
// that the offset is right, at a guess of the thread. A bad guess gives a way that is seldom true.
#pragma once

#include <vector>

#include "program/expr/expr.h"
#include "verify/solve/pattern.h"

namespace doorbell::verify {

// The simplest comes first. `byte` must not mention the pattern's digits or steps.
//
// ptxas cuts one loop into an unrolled body and its leftovers, which start at offsets that differ
// by thread and hide the strides. So the guess of the thread may be borrowed from one of `others`.
std::vector<Expr> WaysToHold(const Pattern& pattern, const Expr& byte,
                             const std::vector<Pattern>& others);

}  // namespace doorbell::verify
