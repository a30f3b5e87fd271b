// Whether one pair of accesses races. This is the whole definition of a race, and the only place
// where one is refuted. The short cuts in suspects.h and families.h only spare pairs from coming
// here.
#pragma once

#include "program/expr/expr.h"
#include "verify/launch/checkers/access_pair.h"
#include "verify/launch/checkers/excuses.h"
#include "verify/launch/checkers/happens_before.h"
#include "verify/launch/checkers/traced_launch.h"
#include "verify/ledger/proof.h"

namespace doorbell::verify {

// The two must Conflict. A counterexample has threads of different warps if it can, since lanes of
// one warp often run in step and so hide the fault. Throws NeedsValues.
void CheckPair(const TracedLaunch& launch, const HappensBefore& order, const AccessPair& pair,
               Excuses& excuses, Proof& proof);

// The same for only these two threads, in the first iteration. So it can refute, but proves
// nothing.
void CheckPairAt(const TracedLaunch& launch, const HappensBefore& order, const AccessPair& pair,
                 Assignment threads, Excuses& excuses, Proof& proof);

}  // namespace doorbell::verify
