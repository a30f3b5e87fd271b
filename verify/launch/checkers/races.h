#pragma once

#include "verify/launch/checkers/traced_launch.h"
#include "verify/ledger/proof.h"
#include "verify/ledger/result.h"

namespace doorbell::verify {

// `race`: no two threads touch one byte, one of them writing, with nothing to order them.
Result CheckRaces(const TracedLaunch& launch, Proof proof);

}  // namespace doorbell::verify
