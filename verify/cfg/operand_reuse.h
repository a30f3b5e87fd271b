// The `.reuse` flag keeps a source operand in a cache, for the next instruction that reads the same
// register in the same position. A write to the register does not reach the cache:
//
//   FMUL R2, R0.reuse, R1   keeps R0
//   MOV  R0, R5
//   FMUL R3, R0, R4         may get either R0
//
// NVIDIA does not say when the flag is safe. The rule here is the one that ptxas keeps: the next
// such reader follows in straight code, and nothing writes the register until then.
#pragma once

#include <optional>

#include "encoder/sass/dependence.h"
#include "verify/cfg/timed_code.h"

namespace doorbell::verify {

// The registers that an instruction keeps in the cache.
sass::RegisterSet KeptForReuse(const sass::Timed& timed);

// The first instruction that writes what the one at `index` keeps, or that is a jump or a BSYNC,
// while that is still in the cache.
std::optional<int> FindReuseBreaker(const TimedCode& code, int index);

}  // namespace doorbell::verify
