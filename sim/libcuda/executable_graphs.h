// Instantiates, updates and launches graphs. A launch submits an operation for each node, so nodes
// are ordered and checked as the work of streams is.
#pragma once

#include <cstddef>

#include "sim/libcuda/work.h"

namespace doorbell::libcuda {

// What later launches will do for a node of the graph that was instantiated.
Work& WorkOf(CUgraphExec executable, CUgraphNode node);

size_t CountExecutableGraphs();

}  // namespace doorbell::libcuda
