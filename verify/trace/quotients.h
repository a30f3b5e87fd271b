// Quotients by constants, as compilers write them.
#pragma once

#include "base/int.h"
#include "program/expr/expr.h"

namespace doorbell::verify {

// As Range, but it may do better by taking each quotient for a fraction: x - x / 7 is not negative
// if x is not.
Interval RangeInFractions(const Expr& value);
// value / divisor, as a constant if that range allows only one.
Expr DividedBy(const Expr& value, Int divisor);

// The same value, with x / d in the place of each m * x / 2^k whose m is about 2^k / d and close
// enough for all of x's range. Where x may be negative, that is (x - (x < 0)) / d.
Expr WithoutMultipliers(const Expr& value);

}  // namespace doorbell::verify
