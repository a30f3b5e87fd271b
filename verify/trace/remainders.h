// Drops remainders that are too small to matter. What is left of an unrolled loop is tested as
//
//     n % 1024 + 4096 * (n / 4096) >= 12288
//
// which is just n >= 12288. A solver is slow to see that, and each later loop builds on it.
#pragma once

#include "base/int.h"
#include "program/expr/expr.h"

namespace doorbell::verify {

// value < 0.
Expr IsBelowZero(const Expr& value);
// value / divisor, for a positive divisor.
Expr CoarseQuotient(const Expr& value, Int divisor);

}  // namespace doorbell::verify
