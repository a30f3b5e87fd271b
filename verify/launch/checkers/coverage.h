// Which bytes a launch is sure to write, shown by naming the thread that writes each.
#pragma once

#include "verify/launch/replay.h"
#include "verify/ledger/prover.h"
#include "verify/solve/solver.h"
#include "verify/trace/trace.h"

namespace doorbell::verify {

bool WritesWholeSlice(const SummarisedLaunch& launch, size_t argument, Solver& solver);

// The reads through a pointer, but those of bytes that the launch has plainly written before.
std::vector<const Access*> ReadsFromBefore(const SummarisedLaunch& launch, size_t argument,
                                           Solver& solver);

// `initialized`, for shared memory. Returns whether it holds.
bool CheckSharedInitialized(const SummarisedLaunch& launch, Prover& prover);

}  // namespace doorbell::verify
