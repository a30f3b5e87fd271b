// Makes the trace of a launch, in as many tries as its guesses about memory take.
#pragma once

#include "verify/cfg/graph.h"
#include "verify/cfg/kernel_code.h"
#include "verify/solve/solver.h"
#include "verify/trace/launch_inputs.h"
#include "verify/trace/trace.h"

namespace doorbell::verify {

// The trace of every thread of a launch that keeps to the target's limits. It depends on nothing
// but the arguments, and on what `solver` has been asked before. Throws Obstacle.
Trace TraceLaunch(const KernelCode& code, Followed followed, const LaunchInputs& launch,
                  Solver& solver);

}  // namespace doorbell::verify
