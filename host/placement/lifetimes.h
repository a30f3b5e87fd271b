#pragma once

#include <map>

#include "host/placement/packing.h"
#include "program/program.h"
#include "schedule/tree.h"

namespace doorbell::placement {

// For each buffer that the tree mentions, when it would be live as a temp: from its first mention
// to its last, and throughout any repeat that may carry its contents between iterations. With
// `carries_all`, every repeat may carry all that it mentions.
std::map<size_t, Lifetime> FindLifetimes(const schedule::Node& tree, const std::vector<Site>& sites,
                                         bool carries_all = false);

}  // namespace doorbell::placement
