// The plain load that starts a loop of compare-and-swap:
//
//     int old = *p;                                    <- the first guess
//     do seen = old, old = atomicCAS(p, seen, f(seen)); while (old != seen);
//
// CUDA's own atomics on halves are such loops. Other threads swap while the load is made, but the
// loop checks what it gave, so a stale value costs only another trip. The load therefore counts as
// relaxed, provided that its value goes to no store and no address before it is checked.
#pragma once

#include "verify/cfg/graph.h"
#include "verify/cfg/kernel.h"

namespace doorbell::verify {

// Sets each node's `checking_swaps`. Addresses are not compared here.
void MarkFirstGuesses(FlowGraph& graph, const Kernel& kernel);

}  // namespace doorbell::verify
