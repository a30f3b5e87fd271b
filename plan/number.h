#pragma once

#include <variant>

#include "base/element_type.h"
#include "program/expr.h"

namespace doorbell {

using Number = std::variant<Expr, double>;

// For a float type, the bits of the nearest value, ties to even. For an integer type, the integer
// itself, which may not fit; a float is then an Error.
Expr ValueAs(ElementType type, const Number& number);

}  // namespace doorbell
