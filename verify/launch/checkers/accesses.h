// The obligations on each access by itself. Those that return a bool say whether they were proved.
#pragma once

#include "program/program.h"
#include "verify/launch/replay.h"
#include "verify/ledger/instance.h"
#include "verify/ledger/prover.h"

namespace doorbell::verify {

// `bounds`: each slice lies in its buffer.
void CheckSlices(const Program& program, const Instance& launch, Prover& prover);
// `bounds`: each access lies in its slice, or in the block's shared memory.
bool CheckAccessBounds(const SummarisedLaunch& launch, Prover& prover);
void CheckAlignment(const SummarisedLaunch& launch, Prover& prover);
// `readonly`, and the ranges of what is stored.
void CheckStores(const SummarisedLaunch& launch, Prover& prover);

}  // namespace doorbell::verify
