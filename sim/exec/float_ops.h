// Float arithmetic and comparisons.
#pragma once

#include "encoder/sass/instruction.h"
#include "sim/exec/registers.h"

namespace doorbell::sim {

// What MUFU computes. The hardware approximates these to within a unit or two in the last place;
// the simulator rounds the exact value.
double SpecialFunction(sass::Mufu function, double x);

// For an instruction of OpClass::kFloat.
void ExecuteFloat(const sass::Instruction& instruction, WarpRegisters& registers);

}  // namespace doorbell::sim
