#pragma once

#include "program/expr/expr.h"
#include "program/program.h"

namespace doorbell {

// The body that is `first` where `counter` is 0, and whose arguments move as far in each iteration
// as they do from `first` to `second`. Whatever else differs is taken from `first`.
Block Extrapolate(Block first, const Block& second, const Expr& counter);

}  // namespace doorbell
