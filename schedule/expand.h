#pragma once

#include <functional>
#include <span>

#include "base/bytes.h"
#include "schedule/tree.h"

namespace doorbell::schedule {

// `parameters` is the launch's parameter block, up to the last byte that is ever patched. It is
// valid only during the call.
using LaunchVisitor = std::function<void(const LaunchTemplate& launch, ByteView parameters)>;

// Visits every launch in order, with its arguments worked out. The memory used depends on the size
// of the tree, not on its repeat counts.
void Expand(const Node& tree, std::span<const uint64_t> buffer_addresses,
            const LaunchVisitor& visit);

}  // namespace doorbell::schedule
