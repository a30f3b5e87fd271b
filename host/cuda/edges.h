#pragma once

#include "program/launch_graph.h"
#include "program/manifest.h"

namespace doorbell::cuda {

// Up to kFineGraphLimit, an edge joins only launches that may conflict, and that no path joins yet.
LaunchGraph FindEdges(const Build& build, size_t entry);

}  // namespace doorbell::cuda
