// Offsets for blocks with lifetimes, such that those which are live together share no byte.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace doorbell::placement {

// Ordinals of launch templates, both ends included.
struct Lifetime {
  size_t first;
  size_t last;

  bool Overlaps(const Lifetime& other) const { return first <= other.last && other.first <= last; }
  friend bool operator==(const Lifetime&, const Lifetime&) = default;
};

struct Block {
  Lifetime lifetime;
  uint64_t bytes;
  uint64_t offset = 0;

  uint64_t end() const { return offset + bytes; }
};

uint64_t HeightOf(const std::vector<Block>& blocks);
// The most that is live at once, which no packing can beat.
uint64_t PeakLoad(const std::vector<Block>& blocks);

// Largest first, each at the lowest offset that is free throughout its life.
void PackGreedily(std::vector<Block>& blocks);

}  // namespace doorbell::placement
