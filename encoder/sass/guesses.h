// Loads that only make the first guess of a compare-and-swap loop:
//
//   LDG.E R10, [R6.64]                         <- the guess
//   loop: HADD2 R11, R10, R5
//         ATOMG.E.CAS PT, R11, [R6], R10, R11  <- which is checked here
//
// CUDA's own atomicAdd of a half is such a loop. The plain load races with other threads' atomics,
// but a stale value only costs another trip. So that race is no fault that can be shown.
#pragma once

#include "encoder/sass/flow.h"

namespace doorbell::sass {

// Whether the instruction at `index` is a load from whose value the next atomic, a
// compare-and-swap, gets what it compares. Their addresses are not compared, so no proof may rest
// on this.
bool GuessesForSwap(const Code& code, size_t index);

}  // namespace doorbell::sass
