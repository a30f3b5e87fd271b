// Part of `race`. __restrict__ promises that no other pointer reaches the bytes that a launch
// writes, so the compiler may move a load ahead of the store that it should see:
//
//     to[i + 1] = from[i] + 1;  to[i + 2] = from[i + 1] + 1;       in place, 0 1 1 and not 0 1 2
//
// The trace must be of code that was compiled without the promise, and so has the source's order.
// An access that only comes before a store, as in y[i] = f(x[i]) in place, is let pass.
#pragma once

#include <set>

#include "verify/launch/checkers/traced_launch.h"
#include "verify/ledger/proof.h"
#include "verify/ledger/result.h"

namespace doorbell::verify {

// No byte that is written through one pointer is then touched through another, if either is among
// the `restricted` arguments.
Result CheckRestricted(const TracedLaunch& launch, const std::set<size_t>& restricted, Proof proof);

}  // namespace doorbell::verify
