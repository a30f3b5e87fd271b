#pragma once

#include "verify/launch/checkers/traced_launch.h"
#include "verify/ledger/proof.h"
#include "verify/ledger/result.h"

namespace doorbell::verify {

// `assert`: no assert of the kernel fails whatever the data. One that fails only for some data is a
// guard, which the other checkers take to hold, and the result has a note that names it.
Result CheckAsserts(const TracedLaunch& launch, Proof proof);

}  // namespace doorbell::verify
