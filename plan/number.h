#pragma once

#include <variant>

#include "base/element_type.h"
#include "program/real.h"

namespace doorbell {

using Number = std::variant<Expr, double, Real>;

bool IsConstant(const Number& number);
Real AsReal(const Number& number);
// begin..end, which must be some of the values of an integer type.
Interval HalfOpenRange(ElementType type, Int begin, Int end);

// For a float type, the bits of the nearest value, ties to even. For an integer type, the integer
// itself, which may not fit; a float is then an Error. A Real must be constant.
Expr ValueAs(ElementType type, const Number& number);

}  // namespace doorbell
