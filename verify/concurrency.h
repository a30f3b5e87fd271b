// The obligations on pairs of threads. Those that return a bool say whether they were proved.
#pragma once

#include "verify/replay.h"

namespace doorbell::verify {

// `race`, through one argument or in shared memory. It does not depend on where slices lie.
bool CheckOwnRaces(const SummarisedLaunch& launch, Prover& prover);
// `race`, through two arguments that share a buffer. It relies on `bounds`.
void CheckAliasRaces(const SummarisedLaunch& launch, Prover& prover);
// `barrier`: a whole warp reaches each LDSM and HMMA. A summary admits only BARs that every thread
// reaches unless it has exited.
bool CheckCollectives(const SummarisedLaunch& launch, Prover& prover);

}  // namespace doorbell::verify
