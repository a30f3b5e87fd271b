// What can be read off a guard with no solver. It may say too little, never too much.
#pragma once

#include <functional>

#include "base/int.h"
#include "program/expr/expr.h"

namespace doorbell::verify {

// Holds every value that `value` takes where `guard` is true. For 4 * column, under a guard with
// column < 1000 among its conjuncts, it ends at 3996. It may be empty if the guard is never true.
Interval RangeUnder(const Expr& guard, const Expr& value);

// A condition on the `kept` variables alone, which is true wherever `guard` is. With only t kept,
// `t < 16 && loaded > 0` becomes `t < 16`, and `t < 16 || loaded > 0` becomes 1.
Expr Loosened(const Expr& guard, const std::function<bool(const Variable&)>& kept);

}  // namespace doorbell::verify
