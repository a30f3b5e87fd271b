// Gives offsets to blocks of memory, so that those which are live together share no byte. Time
// is counted in launch templates. Here `c` reuses the bytes of `a`, which is dead by then:
//
//   block  lifetime  bytes  offset      offset  time: 0 1 2 3
//   a      {0, 1}    512    0              512          b b
//   b      {1, 2}    256    512            256        a a c c
//   c      {2, 3}    512    0                0        a a c c
//
// The height is 768 bytes. So is the peak load, so no packing is better.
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

// The bytes that the packing needs: the highest end of any block.
uint64_t HeightOf(const std::vector<Block>& blocks);
// The most bytes that are live at once. No packing's height can be less.
uint64_t PeakLoad(const std::vector<Block>& blocks);

// Places the largest block first, and each at the lowest offset that is free throughout its life.
void PackGreedily(std::vector<Block>& blocks);

}  // namespace doorbell::placement
