// Shuffles, votes, reductions and matrix products, which work across lanes.
#pragma once

#include "encoder/sass/instruction.h"
#include "sim/exec/registers.h"

namespace doorbell::sim {

// Returns false, having done nothing, for any other instruction.
bool ExecuteCollective(const sass::Instruction& instruction, WarpRegisters& registers);

}  // namespace doorbell::sim
