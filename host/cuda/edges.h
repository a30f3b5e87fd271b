#pragma once

#include "program/build/launch_graph.h"
#include "program/build/manifest.h"

namespace doorbell::cuda {

// Up to kFineGraphLimit, an edge joins only launches that may conflict, and that no path joins yet.
LaunchGraph FindEdges(const Build& build, size_t entry);

}  // namespace doorbell::cuda
