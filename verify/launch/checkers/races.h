#pragma once

#include "verify/launch/checkers/traced_launch.h"
#include "verify/ledger/proof.h"
#include "verify/ledger/result.h"

namespace doorbell::verify {

// `race`: no two threads touch one byte, one of them writing, with nothing to order them. A
// refutation has the launch's other races as `further`. The pairs of accesses go through these
// steps:
//
//     suspects.h      leaves out most pairs, by ranges, owners and a walk of the block
//     collisions.h    guesses at races in the first blocks, which end the check if they are real
//     families.h      rules out the rest in batches
//     pair_race.h     decides each pair that is left, and replays each race
Result CheckRaces(const TracedLaunch& launch, Proof proof);

}  // namespace doorbell::verify
