#pragma once

#include <functional>
#include <span>

#include "base/bytes.h"
#include "program/expr/expr.h"
#include "schedule/tree.h"

namespace doorbell::schedule {

// `parameters` is the launch's parameter block, up to the last byte that is ever patched, and
// `iteration` has the counters of the repeats around it. Both are valid only during the call.
using LaunchVisitor = std::function<void(const LaunchTemplate& launch, ByteView parameters,
                                         const Assignment& iteration)>;

// Visits every launch in order, sent or not, with its arguments worked out. The memory used depends
// on the size of the tree, not on its repeat counts.
void Expand(const Node& tree, std::span<const uint64_t> buffer_addresses,
            const LaunchVisitor& visit);

}  // namespace doorbell::schedule
