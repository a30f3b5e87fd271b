#pragma once

#include "host/placement/packing.h"

namespace doorbell::placement {

// Searches for a packing no higher than `capacity`, and leaves the blocks as they are if it finds
// none. Its budget is in steps, so the outcome does not depend on the machine.
bool PackWithin(std::vector<Block>& blocks, uint64_t capacity, int64_t budget);

}  // namespace doorbell::placement
