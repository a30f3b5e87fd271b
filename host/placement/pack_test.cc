#include "host/placement/pack.h"

#include <algorithm>
#include <numeric>

#include "fixtures/property.h"
#include "host/placement/packing.h"
#include "host/placement/skyline.h"

namespace doorbell::placement {
namespace {

using fixtures::PickInt;

bool Clash(const Block& a, const Block& b) {
  return a.lifetime.Overlaps(b.lifetime) && a.offset < b.end() && b.offset < a.end();
}

bool AreDisjoint(const std::vector<Block>& blocks) {
  for (size_t i = 0; i < blocks.size(); ++i) {
    for (size_t j = 0; j < i; ++j) {
      if (Clash(blocks[i], blocks[j])) return false;
    }
  }
  return true;
}

// Some order of dropping the blocks gives the best packing.
uint64_t LeastHeight(std::vector<Block> blocks) {
  std::vector<size_t> order(blocks.size());
  std::iota(order.begin(), order.end(), 0);
  uint64_t least = UINT64_MAX;
  do {
    for (size_t i = 0; i < order.size(); ++i) {
      Block& block = blocks[order[i]];
      block.offset = 0;
      for (size_t j = 0; j < i; ++j) {
        const Block& below = blocks[order[j]];
        if (below.lifetime.Overlaps(block.lifetime)) {
          block.offset = std::max(block.offset, below.end());
        }
      }
    }
    least = std::min(least, HeightOf(blocks));
  } while (std::next_permutation(order.begin(), order.end()));
  return least;
}

TEST(PackWithin, FindsAPackingJustWhenThereIsOne) {
  EXPECT_TRUE(rc::check([] {
    std::vector<Block> blocks(PickInt(1, 6));
    for (Block& block : blocks) {
      const size_t first = PickInt(0, 5);
      block = {{first, first + PickInt(0, 3)}, static_cast<uint64_t>(PickInt(1, 5))};
    }
    const uint64_t least = LeastHeight(blocks);
    RC_ASSERT(!PackWithin(blocks, least - 1, 1'000'000));
    RC_ASSERT(PackWithin(blocks, least, 1'000'000));
    RC_ASSERT(AreDisjoint(blocks));
    RC_ASSERT(HeightOf(blocks) == least);
  }));
}

// Tiles a rectangle, so that the peak load can be reached and nothing is spare.
std::vector<Block> Tiling(size_t duration, uint64_t height, int count) {
  std::vector<Block> blocks = {{{0, duration - 1}, height}};
  while (std::ssize(blocks) < count) {
    Block& one = blocks[PickInt(0, static_cast<int>(blocks.size()) - 1)];
    Block other = one;
    if (PickInt(0, 1) == 0 && one.bytes > 1) {
      one.bytes = PickInt(1, static_cast<int>(one.bytes) - 1);
      other.bytes -= one.bytes;
    } else if (one.lifetime.first < one.lifetime.last) {
      one.lifetime.last =
          PickInt(static_cast<int>(one.lifetime.first), static_cast<int>(one.lifetime.last) - 1);
      other.lifetime.first = one.lifetime.last + 1;
    } else {
      continue;
    }
    blocks.push_back(other);
  }
  return blocks;
}

TEST(Pack, ComesWithinTwoPercentOfATilingThatGreedMisses) {
  int improved = 0;
  EXPECT_TRUE(rc::check([&] {
    std::vector<Block> blocks = Tiling(200, 1000, 40);
    std::vector<Block> greedy = blocks;
    PackGreedily(greedy);
    Pack(blocks);
    RC_ASSERT(AreDisjoint(greedy) && AreDisjoint(blocks));
    RC_ASSERT(PeakLoad(blocks) == 1000U);
    RC_ASSERT(HeightOf(blocks) <= 1020U);
    improved += HeightOf(greedy) > 1020 ? 1 : 0;
  }));
  EXPECT_GT(improved, 10);
}

}  // namespace
}  // namespace doorbell::placement
