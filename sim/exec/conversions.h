// Conversions among floats and integers.
#pragma once

#include "encoder/sass/instruction.h"
#include "sim/exec/registers.h"

namespace doorbell::sim {

// For an instruction of OpClass::kConversion.
void ExecuteConversion(const sass::Instruction& instruction, WarpRegisters& registers);

}  // namespace doorbell::sim
