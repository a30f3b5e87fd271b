#include "host/placement/packing.h"

#include <algorithm>
#include <map>

namespace doorbell::placement {

uint64_t HeightOf(const std::vector<Block>& blocks) {
  uint64_t height = 0;
  for (const Block& block : blocks) height = std::max(height, block.end());
  return height;
}

uint64_t PeakLoad(const std::vector<Block>& blocks) {
  std::map<size_t, uint64_t> changes;
  for (const Block& block : blocks) {
    changes[block.lifetime.first] += block.bytes;
    changes[block.lifetime.last + 1] -= block.bytes;
  }
  uint64_t load = 0;
  uint64_t peak = 0;
  for (const auto& [time, change] : changes) peak = std::max(peak, load += change);
  return peak;
}

void PackGreedily(std::vector<Block>& blocks) {
  std::multimap<uint64_t, Block*, std::greater<>> by_size;
  for (Block& block : blocks) by_size.emplace(block.bytes, &block);
  std::multimap<uint64_t, const Block*> placed;
  for (const auto& [bytes, block] : by_size) {
    block->offset = 0;
    for (const auto& [offset, other] : placed) {
      if (offset >= block->end()) break;
      if (other->lifetime.Overlaps(block->lifetime)) {
        block->offset = std::max(block->offset, other->end());
      }
    }
    placed.emplace(block->offset, block);
  }
}

}  // namespace doorbell::placement
