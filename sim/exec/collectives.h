// Shuffles, votes, reductions and matrix products, which work across lanes.
#pragma once

#include "encoder/sass/instruction.h"
#include "sim/exec/registers.h"

namespace doorbell::sim {

// For an instruction of OpClass::kWarp. Throws Fault if a lane that it needs is not enabled.
void ExecuteCollective(const sass::Instruction& instruction, WarpRegisters& registers);

}  // namespace doorbell::sim
