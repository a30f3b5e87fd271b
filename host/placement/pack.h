#pragma once

#include "host/placement/packing.h"

namespace doorbell::placement {

// Sets each block's offset. It packs greedily, and then searches for better wherever the height is
// more than 2% over the peak load.
void Pack(std::vector<Block>& blocks);

}  // namespace doorbell::placement
