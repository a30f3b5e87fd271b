// 32-bit arithmetic on expressions.
#pragma once

#include <functional>

#include "program/expr.h"

namespace doorbell::verify {

// A simpler expression that is congruent modulo 2^bits.
Expr Reduced(const Expr& value, int bits);
Expr Wrapped(const Expr& value, int bits);
Expr WrappedSigned(const Expr& value, int bits);

// These two find the steps of dividing 64 bits that may be nearly anything. No solver sees through
// them, and it is slow to find so.
// Whether a * b multiplies three such words or more, as division by a variable does.
bool IsHopelessProduct(const Expr& a, const Expr& b);
// Whether it is the high half of 64 bits times a 64-bit constant, as in division by a constant.
bool IsHighHalfOfWideProduct(const AtomPtr& atom);

// value / 2^bits. Where that is a compiler's way to divide by a constant, it is that quotient.
Expr ShiftedRight(const Expr& value, int bits);

// Select, but that a comparison of two words after the other becomes one comparison.
Expr SelectOrCompare(const Expr& condition, const Expr& if_true, const Expr& if_false);

// Bit 4a + 2b + c of `table` is the result for bits a, b and c. Where too many bits depend on
// several operands, `unknown` is asked for a value in a range.
Expr BitwiseLogic(int64_t table, const std::array<Expr, 3>& operands,
                  const std::function<Expr(Interval)>& unknown);

}  // namespace doorbell::verify
