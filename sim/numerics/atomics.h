// What each atomic operation leaves in memory.
#pragma once

#include <cstdint>

#include "encoder/sass/instruction.h"

namespace doorbell::sim {

// What an atomic acts on, of up to 16 bytes.
using Cell = unsigned __int128;

// What an atomic leaves in memory that held `old`, given its operands b and c.
Cell AfterAtomic(const sass::Instruction& instruction, Cell old, Cell b, Cell c);

bool IsFloatAtomic(const sass::Instruction& instruction);

}  // namespace doorbell::sim
