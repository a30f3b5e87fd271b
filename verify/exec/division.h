// Follows nvcc's division by a run-time value, where the launch makes that value a constant.
//
// The code takes MUFU.RCP of the divisor d, refines it to a multiplier m, estimates the quotient as
// the high word of m * x, and corrects that. RCP is approximate, so all that follows from it is
// worked out for the nearest float and for both its neighbours. If each gives 0 <= 2^32 - m * d <=
// d, the estimate is x / d or one less. Both cases are followed until the corrections make them
// one.
#pragma once

#include "base/int.h"
#include "encoder/sass/instruction.h"
#include "program/expr/expr.h"
#include "verify/exec/opaque_values.h"

namespace doorbell::verify {

class Division {
 public:
  explicit Division(OpaqueValues& opaque) : opaque_(opaque) {}

  // The result of I2F, MUFU or F2I on `source`, where it is worked out.
  std::optional<Expr> Convert(const sass::Instruction& instruction, const Expr& source);
  // The high word of a * b, if one of them is a multiplier. Both are unsigned words.
  std::optional<Expr> Estimate(const Expr& a, const Expr& b);
  // `value`, case by case, so that what is the same in all cases shows it.
  Expr Simplified(const Expr& value) const;

 private:
  // The one variable of cases that `value` depends on, if it depends on nothing else.
  std::optional<Variable> OnlyCases(const Expr& value) const;

  OpaqueValues& opaque_;
  std::map<Expr, Int, ExprOrder> converted_;  // Integers, by their floats' bits.
  std::map<Variable, Int> divisors_;          // By the variable that picks among the reciprocals.
  std::set<Variable> cases_;
};

}  // namespace doorbell::verify
