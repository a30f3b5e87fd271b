// Stream-ordered memory, from pools and from graphs' nodes. Addresses are never reused, so a pool
// is only a set of counters.
#pragma once

#include <cstdint>

#include "sim/libcuda/allocations.h"
#include "sim/libcuda/call.h"

namespace doorbell::libcuda {

// Addresses for a graph's allocation node. They get their bytes each time that the node runs.
Allocation& ReserveForGraph(uint64_t bytes);

// Ends the call unless they describe memory of the one device.
void ExpectDevicePool(const CUmemPoolProps& properties);

}  // namespace doorbell::libcuda
