#pragma once

#include "verify/launch/replay.h"
#include "verify/ledger/prover.h"

namespace doorbell::verify {

// The `barrier` obligation. Returns whether it holds.
bool CheckCollectives(const SummarisedLaunch& launch, Prover& prover);

}  // namespace doorbell::verify
