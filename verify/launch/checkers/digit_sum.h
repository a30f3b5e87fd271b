// An offset as a sum of weighted digits. An Expr multiplies its remainders out, so the transpose
// `(i % 24) * 100 + i / 24` is held as
//
//     100 i - 2399 (i / 24)
//
// This finds the digits again: `i % 24` with the weight 100, and `i / 24` with the weight 1.
#pragma once

#include <vector>

#include "base/int.h"
#include "program/expr/expr.h"

namespace doorbell::verify {

struct Digit {
  Int weight;
  Expr value;
  Interval range;  // Holds every value.
};

struct DigitSum {
  Int constant;
  std::vector<Digit> digits;

  Expr ToExpr() const;
  Interval Range() const;
};

// Each term is a digit. A choice among multiples of 128 gets that as its weight.
DigitSum InTerms(const Expr& sum);
// Each remainder by a constant is a digit, and so is each term that is left. Which remainders it
// sees is a guess, but the result always has the value of `sum`.
DigitSum InDigits(const Expr& sum);

// The quotient by a constant that is all of `term`, but for its coefficient.
const Atom* AsQuotient(const Term& term);

}  // namespace doorbell::verify
