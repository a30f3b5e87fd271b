#pragma once

#include <functional>
#include <span>

#include "base/bytes.h"
#include "schedule/tree.h"

namespace doorbell::schedule {

// `parameters` ends with the last byte that is ever patched, and lasts only for the call.
using LaunchVisitor = std::function<void(const LaunchTemplate& launch, ByteView parameters)>;

// Visits every launch in order, in memory that follows the size of the tree, not its counts.
void Expand(const Node& tree, std::span<const uint64_t> buffer_addresses,
            const LaunchVisitor& visit);

}  // namespace doorbell::schedule
