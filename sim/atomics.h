#pragma once

#include <cstdint>

#include "encoder/sass/instruction.h"

namespace doorbell::sim {

// What an atomic leaves in memory that held `old`, given its operands b and c.
uint64_t AfterAtomic(const sass::Instruction& instruction, uint64_t old, uint64_t b, uint64_t c);

bool IsFloatAtomic(const sass::Instruction& instruction);

}  // namespace doorbell::sim
