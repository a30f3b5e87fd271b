// What one instruction does to a warp's enabled lanes, control flow apart.
#pragma once

#include <span>

#include "sim/conflicts.h"
#include "sim/lanes.h"
#include "sim/memory.h"

namespace doorbell::sim {

struct Spaces {
  Memory& global;
  std::span<uint8_t> shared;
  ConflictMonitor* conflicts;  // Null if the launch is ordered with every other.
};

// Throws Fault.
void Execute(const sass::Instruction& instruction, WarpRegisters& registers, const Spaces& spaces);

}  // namespace doorbell::sim
