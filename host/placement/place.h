#pragma once

#include "program/placement.h"
#include "program/program.h"
#include "schedule/tree.h"

namespace doorbell::placement {

// Gives every region and buffer an address. Temps that are never live together share memory.
// `carries_all` is for a plan of which `initialized` is unknown: temps then last through every loop
// that mentions them.
Placement Place(const Program& program, const schedule::Node& tree, bool carries_all = false);

}  // namespace doorbell::placement
