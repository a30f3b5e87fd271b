#pragma once

#include <vector>

#include "encoder/sass/instruction.h"

namespace doorbell::sass {

// Sets every control code from the latency table, keeping the order of instructions. A stall too
// long for one instruction goes on in NOPs, and branches are adjusted for them. The code must end
// with EXIT, and no branch may be another's target.
std::vector<Instruction> SetControlCodes(std::vector<Instruction> code);

}  // namespace doorbell::sass
