#pragma once

#include "program/placement.h"
#include "program/program.h"
#include "schedule/tree.h"

namespace doorbell::placement {

// Gives every region and buffer an address. Temps that are never live together share memory.
Placement Place(const Program& program, const schedule::Node& tree);

}  // namespace doorbell::placement
