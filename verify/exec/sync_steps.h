// The instructions with which threads meet: barriers, convergence, shuffles and matrix products.
#pragma once

#include "program/expr/expr.h"
#include "verify/exec/state.h"
#include "verify/exec/thread.h"

namespace doorbell::verify {

// For the thread's instruction in hand. Returns false if it is none of these. Throws Obstacle.
bool StepTogether(Thread& thread, bool result_is_needed);

// What BRA.DIV and BRA.CONV find of the lanes that they name.
struct Divergence {
  Expr is_diverged;
  State::Apart still_apart;  // If they are not: each group of lanes may have named only itself.
};
// Unless it `is_sure`, a guard may fail in some lane, which counts as divergence.
Divergence TestDivergence(Thread& thread, bool is_sure);

}  // namespace doorbell::verify
