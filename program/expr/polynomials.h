// Expressions as polynomials in their atoms.
#pragma once

#include "program/expr/expr.h"

namespace doorbell {

// What the terms of `expr` that have `atom` as a factor multiply it by.
Expr CofactorOf(const Expr& expr, const AtomPtr& atom);

// A polynomial q for which q * divisor takes up all the terms of `dividend` that it can: of
// 6 a b + 3 a + c and 2 b + 1, it is 3 a.
Expr WholePart(const Expr& dividend, const Expr& divisor);

}  // namespace doorbell
