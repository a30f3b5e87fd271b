#pragma once

#include "program/build/launch_graph.h"
#include "program/build/manifest.h"

namespace doorbell::cuda {

// The edges of an entry's CUDA graph. With up to kFineGraphLimit launches, an edge joins only
// launches that may conflict, and that no path joins yet. With more, each launch waits for all
// those before its launch barrier.
LaunchGraph FindEdges(const Build& build, size_t entry);

}  // namespace doorbell::cuda
