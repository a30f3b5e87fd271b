#include "host/placement/pack.h"

#include <algorithm>

#include "host/placement/skyline.h"

namespace doorbell::placement {
namespace {

constexpr uint64_t kToleratedShare = 50;  // One part in so many over the goal.
constexpr size_t kSearchedBlockLimit = 2048;
constexpr int kHalvings = 6;

// The search's budget, in steps of about 2 ns. It grows with the cube of the number of blocks, so
// that a plan with few temps pays next to nothing.
int64_t BudgetFor(size_t blocks) {
  return std::min<int64_t>(100 * static_cast<int64_t>(blocks * blocks * blocks), 1'000'000'000);
}

// Searches for a packing no higher than `goal`. Failing that, it bisects between `goal` and the
// present height.
void Lower(std::vector<Block>& blocks, uint64_t goal) {
  if (HeightOf(blocks) <= goal + goal / kToleratedShare || blocks.size() > kSearchedBlockLimit ||
      PackWithin(blocks, goal, BudgetFor(blocks.size()))) {
    return;
  }
  for (int round = 0; round < kHalvings && goal + 1 < HeightOf(blocks); ++round) {
    const uint64_t middle = goal + (HeightOf(blocks) - goal) / 2;
    if (!PackWithin(blocks, middle, BudgetFor(blocks.size()) / kHalvings)) goal = middle;
  }
}

// Splits the blocks' indices into groups whose lifetimes are linked by overlaps. No two groups are
// live together, so each can be packed alone.
std::vector<std::vector<size_t>> LinkedGroups(const std::vector<Block>& blocks) {
  std::vector<std::pair<size_t, size_t>> starts(blocks.size());
  for (size_t i = 0; i < blocks.size(); ++i) starts[i] = {blocks[i].lifetime.first, i};
  std::ranges::sort(starts);
  std::vector<std::vector<size_t>> groups;
  size_t end = 0;
  for (const auto& [first, index] : starts) {
    if (first >= end) groups.emplace_back();
    groups.back().push_back(index);
    end = std::max(end, blocks[index].lifetime.last + 1);
  }
  return groups;
}

}  // namespace

void Pack(std::vector<Block>& blocks) {
  PackGreedily(blocks);
  uint64_t goal = PeakLoad(blocks);
  for (const std::vector<size_t>& indices : LinkedGroups(blocks)) {
    std::vector<Block> group(indices.size());
    std::ranges::transform(indices, group.begin(), [&](size_t index) { return blocks[index]; });
    Lower(group, goal);
    goal = std::max(goal, HeightOf(group));
    for (size_t i = 0; i < indices.size(); ++i) blocks[indices[i]] = group[i];
  }
}

}  // namespace doorbell::placement
