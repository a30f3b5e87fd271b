// What a kernel is sure to write. Stores that depend on loaded values do not count.
#pragma once

#include "verify/replay.h"

namespace doorbell::verify {

// Whether every byte of the argument's slice is proved to be written.
bool WritesWholeSlice(const SummarisedLaunch& launch, size_t argument, Solver& solver);

// `initialized`, for shared memory. Returns whether it was proved. It relies on `race` for the
// barrier between a write and another thread's read.
bool CheckSharedInitialized(const SummarisedLaunch& launch, Prover& prover);

}  // namespace doorbell::verify
