// The instructions with which threads meet: barriers, convergence, shuffles and matrix products.
#pragma once

#include "verify/thread.h"

namespace doorbell::verify {

// For the thread's instruction in hand. Returns false if it is none of these. Throws Obstacle.
bool StepTogether(Thread& thread, bool result_is_needed);

// When a BRA.DIV or BRA.CONV in hand finds its lanes apart.
Expr IsDiverged(Thread& thread);

}  // namespace doorbell::verify
