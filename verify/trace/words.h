// 32-bit arithmetic on expressions.
#pragma once

#include <functional>

#include "base/int.h"
#include "program/expr/expr.h"

namespace doorbell::verify {

// A simpler expression that is congruent modulo 2^bits.
Expr Reduced(const Expr& value, int bits);
Expr Wrapped(const Expr& value, int bits);
Expr WrappedSigned(const Expr& value, int bits);

// Whether a * b multiplies three or more words that may each be nearly anything, as the slow path
// of a 64-bit division does. No solver sees through that, and it is slow to find so.
bool IsHopelessProduct(const Expr& a, const Expr& b);

// value / 2^bits. Where that is a compiler's way to divide by a constant, it is that quotient.
Expr ShiftedRight(const Expr& value, int bits);

// Less, but that a test of a sign leaves out the low bits that cannot change it.
Expr IsLess(const Expr& a, const Expr& b);

// Select, but that a comparison of two words after the other becomes one comparison.
Expr SelectOrCompare(const Expr& condition, const Expr& if_true, const Expr& if_false);

// Bit 4a + 2b + c of `table` is the result for bits a, b and c. Where too many bits depend on
// several operands, `unknown` is asked for a value in a range.
Expr BitwiseLogic(int64_t table, const std::array<Expr, 3>& operands,
                  const std::function<Expr(Interval)>& unknown);

}  // namespace doorbell::verify
