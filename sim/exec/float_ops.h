// Float arithmetic and comparisons.
#pragma once

#include "encoder/sass/instruction.h"
#include "sim/exec/registers.h"

namespace doorbell::sim {

// A sass::Mufu. The hardware approximates these to within a unit or two in the last place. Here
// they are rounded.
double SpecialFunction(uint8_t function, double x);

// Returns false, having done nothing, for any other instruction.
bool ExecuteFloat(const sass::Instruction& instruction, WarpRegisters& registers);

}  // namespace doorbell::sim
