// The pairs of accesses that may race, once all that cheap rules settle is left out:
//
//     1. Ranges: the two never come near each other.
//     2. Owners: each byte of the origin is only ever touched by one thread. See owners.h.
//     3. The walk: each is touched by one block, whose threads are walked. See block_walk.h.
#pragma once

#include <vector>

#include "verify/launch/checkers/access_pair.h"
#include "verify/launch/checkers/happens_before.h"
#include "verify/launch/checkers/traced_launch.h"
#include "verify/ledger/proof.h"
#include "verify/solve/solver.h"

namespace doorbell::verify {

// Each origin that threads share, with itself; then each two pointers whose slices may overlap, in
// both orders.
std::vector<Overlay> OverlaysOf(const TracedLaunch& launch, Solver& solver);

// The results refer to `overlays`.
std::vector<AccessPair> SuspectsOf(const TracedLaunch& launch, const HappensBefore& order,
                                   const std::vector<Overlay>& overlays, const Proof& proof);

}  // namespace doorbell::verify
