#pragma once

#include "verify/launch/checkers/traced_launch.h"
#include "verify/ledger/proof.h"
#include "verify/ledger/result.h"

namespace doorbell::verify {

// `barrier`: every thread that a barrier, a mask, a shuffle or a matrix operation needs is there.
Result CheckCollectives(const TracedLaunch& launch, Proof proof);

}  // namespace doorbell::verify
