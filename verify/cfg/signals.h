// Where in a kernel's code threads may order their accesses by a fence and a flag.
#pragma once

#include "verify/cfg/graph.h"
#include "verify/cfg/kernel.h"

namespace doorbell::verify {

// Sets the graph's `may_signal`, and each node's `is_between_signals`.
void MarkSignals(FlowGraph& graph, const Kernel& kernel);

}  // namespace doorbell::verify
