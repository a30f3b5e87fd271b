// Follows ptxas's division of words by a run-time value, and gives x / d and x % d for its results.
//
//     f  = I2F.RP d                   Each value on the left is opaque. Which step of which
//     f' = MUFU.RCP f                 division it stands for is kept here, so the order of the
//     s  = F2I.TRUNC f' + 0xffffffe   instructions does not matter, nor what lies between them,
//     m  = s + high(s * (-s * d))     and code that strays from these steps gets only opaque
//     e  = high(m * x)                values.
//     p  = x - e * d >= d
//     p' = x - (e + p) * d >= d
//
// For every d from 1 to 2^32 - 1, whether RCP gives the nearest float or either of its neighbours,
// 0 <= 2^32 - m * d <= 2 * d. That has been tried on all of them. So e falls short of x / d by at
// most 2, and e + p + p' is x / d. If d is 0, then m and e are 0, and p and p' are true.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "encoder/sass/instruction.h"
#include "program/expr/expr.h"
#include "verify/exec/opaque_values.h"
#include "verify/exec/premises.h"

namespace doorbell::verify {

class Division {
 public:
  Division(OpaqueValues& opaque, const Premises& premises) : opaque_(opaque), premises_(premises) {}

  // Each of these gives an instruction's result if that is a step of a division. The operands are
  // words, which need be right only modulo 2^32.
  std::optional<Expr> Convert(const sass::Instruction& instruction, const Expr& source);
  std::optional<Expr> HighProduct(const Expr& a, const Expr& b);
  std::optional<Expr> IsAtLeast(const Expr& a, const Expr& b);

  // Whether `value` has a term with a step's result in it.
  bool IsUnderway(const Expr& value) const;
  // `value` with a quotient in the place of e, p and p', if it has all its corrections.
  std::optional<Expr> Finished(const Expr& value) const;

 private:
  enum class Stage { kFloat, kReciprocal, kSeed, kMultiplier, kEstimate, kCorrected, kExact };
  struct Step {
    Stage stage;
    Expr divisor;
    Expr dividend;
    std::vector<Variable> parts;  // Those of e, p and p' that it has so far.
  };

  // The opaque value that stands for the stage after `step`.
  Variable Advance(Step step, Stage stage);
  const Step* StepOf(const Expr& value, Stage stage) const;
  // A step of `stage` whose result is a factor of a term of `value`, or chooses one.
  const Step* StepIn(const Expr& value, Stage stage) const;

  OpaqueValues& opaque_;
  const Premises& premises_;
  std::map<Variable, Step> steps_;
};

}  // namespace doorbell::verify
