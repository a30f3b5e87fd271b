// Pairs of accesses that PTX leaves undefined, though barriers or their strength would otherwise
// make them safe. They are `unknown`, never refuted, since no replay can show the harm.
#pragma once

#include "verify/launch/checkers/access_pair.h"
#include "verify/launch/checkers/happens_before.h"
#include "verify/launch/checkers/traced_launch.h"
#include "verify/ledger/proof.h"

namespace doorbell::verify {

// For the strong and the read-only accesses from the overlay's first origin.
void CheckUndefinedPairs(const TracedLaunch& launch, const HappensBefore& order,
                         const Overlay& overlay, Proof& proof);

}  // namespace doorbell::verify
