#pragma once

#include <map>

#include "program/program.h"
#include "schedule/tree.h"

namespace doorbell::placement {

// Ordinals of launch templates, both ends included.
struct Lifetime {
  size_t first;
  size_t last;

  bool Overlaps(const Lifetime& other) const { return first <= other.last && other.first <= last; }
  friend bool operator==(const Lifetime&, const Lifetime&) = default;
};

// For each buffer that the tree mentions, when it would be live as a temp: from its first mention
// to its last, and throughout any repeat that may carry its contents between iterations.
std::map<size_t, Lifetime> FindLifetimes(const schedule::Node& tree,
                                         const std::vector<Site>& sites);

}  // namespace doorbell::placement
