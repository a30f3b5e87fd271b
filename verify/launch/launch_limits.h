#pragma once

#include "verify/cfg/kernel.h"
#include "verify/ledger/result.h"
#include "verify/solve/solver.h"
#include "verify/trace/launch_inputs.h"

namespace doorbell::verify {

// `launch`: geometry, registers and shared memory fit the hardware and the code, and each argument
// fits its parameter. A kernel is traced only once this is proved.
Result CheckLaunchLimits(const Kernel& kernel, const LaunchInputs& launch, Solver& solver);

}  // namespace doorbell::verify
