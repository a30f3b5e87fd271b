// What a launch's counters and flags tell the rest of the plan, and need from it.
#pragma once

#include <set>

#include "verify/launch/checkers/slice_use.h"
#include "verify/launch/checkers/traced_launch.h"
#include "verify/solve/solver.h"
#include "verify/trace/trace.h"

namespace doorbell::verify {

// The pointers through which threads may signal. The proof may need to know that they start at 0.
std::set<size_t> SignalArguments(const Trace& trace);

// Whether the launch is sure to leave each byte of the slice 0. It may clear the slice, or find it
// so and put back what it changes. Throws Obstacle.
bool EndsAtZero(const TracedLaunch& launch, size_t argument, Solver& solver);

// FindSliceUse, which also counts what blocks hand to each other, and what a last block writes.
SliceUse FindSliceUseWithHandoffs(const TracedLaunch& launch, size_t argument, bool finely,
                                  Solver& solver);

}  // namespace doorbell::verify
