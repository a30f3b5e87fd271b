// Two stores of equal bytes to one place do not race with each other: memory ends up the same
// whichever comes last. These are equal in the two threads:
//
//     *changed = 1;                         a constant
//     halo[i] = 0.5f * x[min(i, n - 1)];    one function of equal inputs, where the indices agree
//     total[warp] = sum;                    what the lanes of a warp agree on
#pragma once

#include "program/expr/expr.h"
#include "verify/launch/checkers/access_pair.h"
#include "verify/launch/checkers/traced_launch.h"
#include "verify/trace/second_thread.h"

namespace doorbell::verify {

// Whether both store their registers, so that their values may excuse a race.
bool AreBothStores(const AccessPair& pair);

// False wherever the two overlap and are sure to leave the same bytes there. The trace must have
// all values.
Expr MayStoreOtherBytes(const TracedLaunch& launch, const AccessPair& pair, SecondThread& other);

}  // namespace doorbell::verify
