// Finds the pairs of accesses that may race within a block, by walking its threads. A block has at
// most 1,024, and accesses that differ by a constant share one walk, so the cost follows the number
// of accesses and not of pairs. With 64 threads,
//
//     s[t] = ...;  ... = s[t] + s[t ^ 1] + s[t + 64];
//
// the store's words are listed with their threads, and each load's are looked up there. The first
// load finds only its own thread, and the third nothing. The second finds another lane of its warp,
// so the clocks are asked whether they order the two within a warp.
//
// It errs only toward naming a pair: a guard is loosened to what the walk can evaluate, each thread
// may have its own value of any variable in an offset, and an offset that cannot be walked meets
// everything.
#pragma once

#include <set>
#include <utility>
#include <vector>

#include "verify/launch/checkers/happens_before.h"
#include "verify/launch/checkers/traced_launch.h"
#include "verify/ledger/proof.h"
#include "verify/trace/events.h"

namespace doorbell::verify {

// In the order of the code. In each the first is a copy, or neither is and the first is not later.
using SuspectPairs = std::set<std::pair<const Access*, const Access*>>;

// Of `accesses`, which have one origin. No other pair of them races within a block.
SuspectPairs WalkBlock(const TracedLaunch& launch, const HappensBefore& order,
                       const std::vector<const Access*>& accesses, const Proof& proof);

}  // namespace doorbell::verify
