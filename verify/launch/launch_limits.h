#pragma once

#include "verify/cfg/kernel.h"
#include "verify/ledger/instance.h"
#include "verify/ledger/prover.h"

namespace doorbell::verify {

// `launch`: geometry, registers and shared memory fit the hardware and the code, and each argument
// fits its parameter. Returns whether that was proved.
bool CheckLaunchLimits(const Kernel& kernel, const Instance& launch, Prover& prover);

}  // namespace doorbell::verify
