#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "base/element_type.h"
#include "base/int.h"
#include "program/expr/expr.h"
#include "program/expr/real.h"

namespace doorbell {

// A number in a plan: an exact integer, a constant float, or a float that is computed from params
// or loop variables.
using Number = std::variant<Expr, double, Real>;

bool IsConstant(const Number& number);
Real AsReal(const Number& number);
// The interval for begin..end. Throws Error if that is empty, or does not fit in `type`, or `type`
// is a float.
Interval HalfOpenRange(ElementType type, Int begin, Int end);

// For a float type, the bits of the nearest value, ties to even. For an integer type, the integer
// itself, which may not fit; a float is then an Error. A Real must be constant.
Expr ValueAs(ElementType type, const Number& number);

// Like Real::Fits, for a number that is constant or an integer.
Expr FitsFloat(ElementType type, const Number& number);
// Says that a number does not fit in a float type. `name` may be empty for a constant.
std::string DescribeMisfit(std::string_view name, ElementType type, const Number& number);
// Whether these bits of a float type are neither an infinity nor a NaN.
Expr IsFinite(ElementType type, const Expr& bits);

// The nearest integer that a float type has the precision for, ties to even.
Expr RoundedTo(ElementType type, const Expr& integer);
// Turns a comparison of floats into one of integers, which a proof can follow. Returns nothing
// unless each side is a constant or holds only whole numbers.
std::optional<Expr> CompareExactly(Real::Op op, const Real& a, const Real& b);

}  // namespace doorbell
