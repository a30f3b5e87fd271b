#pragma once

#include "program/expr/expr.h"
#include "program/program.h"

namespace doorbell {

// Guesses a loop's body from its first two iterations: each argument becomes first + (second -
// first) * counter. Whatever else differs between the two is taken from `first`.
Block Extrapolate(Block first, const Block& second, const Expr& counter);

}  // namespace doorbell
