// What all the calls that free memory share.
#pragma once

#include <cstdint>
#include <initializer_list>

#include "sim/libcuda/allocations.h"

namespace doorbell::libcuda {

// Refutes the free and ends the call, unless `address` starts a live allocation of such a kind.
Allocation& AllocationToFree(uint64_t address, std::initializer_list<MemoryKind> kinds);

// For stream-ordered memory, so that a second free is refused before the first has run.
void NoteFreeSubmitted(Allocation& allocation);

}  // namespace doorbell::libcuda
