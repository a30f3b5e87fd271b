// The `race` obligation.
#pragma once

#include "verify/launch/replay.h"
#include "verify/ledger/prover.h"

namespace doorbell::verify {

// Through one pointer, or in shared memory. Returns whether there is none.
bool CheckOwnRaces(const SummarisedLaunch& launch, Prover& prover);
// Between pointers into one buffer.
void CheckAliasRaces(const SummarisedLaunch& launch, Prover& prover);

}  // namespace doorbell::verify
