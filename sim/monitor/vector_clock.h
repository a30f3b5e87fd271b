// A time for each warp of a launch. Times that were never set are 0.
//
// A clock never changes, and shares its unchanged parts with the clocks that it was made from. So
// when each of 100,000 blocks adds itself to a counter's clock and keeps a copy, each pays for a
// few nodes of a tree, and not for the blocks before it.
#pragma once

#include <array>
#include <cstdint>
#include <memory>

namespace doorbell::sim {

// A warp's number in its launch is its block's number times this, plus its number in its block.
inline constexpr uint32_t kWarpsPerBlock = 32;

class VectorClock {
 public:
  using Times = std::array<uint32_t, kWarpsPerBlock>;

  VectorClock() = default;
  // With times for the warps of one block.
  VectorClock(uint32_t block, const Times& times);

  bool empty() const { return root_ == nullptr; }
  // A quick test, which may be false for clocks that are equal.
  bool IsCopyOf(const VectorClock& other) const { return root_ == other.root_; }

  uint32_t At(uint32_t warp) const {
    const Node* node = root_.get();
    for (uint32_t path = warp / kWarpsPerBlock; path != 0 && node != nullptr; path /= kChildren) {
      node = node->children[--path % kChildren].get();
    }
    return node != nullptr ? node->times[warp % kWarpsPerBlock] : 0;
  }

  // Takes the later of the two times for each warp.
  void Join(const VectorClock& other) { root_ = Joined(root_, other.root_); }

 private:
  static constexpr uint32_t kChildren = 8;

  // One for each block. The root is block 0, and the digits of a block's number lead to its node.
  struct Node {
    Times times{};
    std::array<std::shared_ptr<const Node>, kChildren> children;
  };
  using Tree = std::shared_ptr<const Node>;

  static Tree PathTo(uint32_t path, const Times& times);
  static Tree Joined(const Tree& a, const Tree& b);

  Tree root_;
};

}  // namespace doorbell::sim
