#pragma once

#include "host/placement/packing.h"

namespace doorbell::placement {

// Greedily, and then by a search wherever that leaves more than 2% over the peak load.
void Pack(std::vector<Block>& blocks);

}  // namespace doorbell::placement
