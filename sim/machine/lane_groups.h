// Where each lane of a warp is, as lanes diverge and meet again.
//
// Of the lanes that can run, those at the lowest address go first, and lanes that come to one
// address go on together. That is one of the orders that the hardware may choose.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <vector>

#include "encoder/sass/instruction.h"
#include "program/target/target.h"
#include "sim/core/lanes.h"

namespace doorbell::sim {

class LaneGroups {
 public:
  enum class Waits : uint8_t { kNothing, kConvergence, kLanes, kBarrier };

  struct Path {
    int64_t at;
    uint32_t lanes;
    Waits waits = Waits::kNothing;  // If it waits, it has passed the instruction before `at`.
    uint32_t key = 0;               // The convergence barrier, the lanes, or the block's barrier.
  };

  void Reset(int64_t entry, uint32_t lanes) {
    paths_[0] = {entry, lanes};
    count_ = 1;
    alive_ = lanes;
    known_barriers_ = 0;
    secluded_ = 0;
  }

  // Takes out the lanes that run next, if any can. With `after`, they are the first past that
  // address if there are any, so that lanes that spin do not starve the ones they wait for.
  std::optional<Path> Take(std::optional<int64_t> after) {
    if (count_ > 1) return TakeOneOfSeveral(after);
    if (count_ == 0 || paths_[0].waits != Waits::kNothing) return std::nullopt;
    return paths_[--count_];
  }
  // Where the next lanes past `at` are.
  int64_t NextAbove(int64_t at) const {
    int64_t next = INT64_MAX;
    for (const Path& path : paths()) {
      if (path.waits == Waits::kNothing && path.at > at) next = std::min(next, path.at);
    }
    return next;
  }
  void Put(const Path& path) {
    if (path.lanes == 0) return;
    for (Path& other : std::span(paths_.data(), count_)) {
      if (other.at != path.at || other.waits != path.waits || other.key != path.key) continue;
      if (secluded_ != 0 && GroupOf(other) != GroupOf(path)) continue;
      other.lanes |= path.lanes;
      return;
    }
    paths_[count_++] = path;
  }
  // From now on these lanes, which are on no path, go on only with others of the same `group`. That
  // is the mask of a WARPSYNC, or 0 for lanes that may join any.
  void Seclude(uint32_t lanes, uint32_t group) {
    secluded_ = group != 0 ? secluded_ | lanes : secluded_ & ~lanes;
    if (group != 0) ForEachLane(lanes, [&](int lane) { groups_[lane] = group; });
  }
  void Exit(uint32_t lanes) { alive_ &= ~lanes; }

  // Lets go of lanes that no longer wait for others of the warp. Returns the masks that were met.
  std::vector<uint32_t> Release();
  // The lanes that wait at a barrier of the block.
  uint32_t WaitingAt(uint32_t barrier) const;
  void ReleaseBarrier(uint32_t barrier);

  uint32_t alive() const { return alive_; }
  std::span<const Path> paths() const { return {paths_.data(), count_}; }

  // For each lane, the lanes that it will wait for at that convergence barrier.
  Register& Convergence(uint32_t barrier);

 private:
  uint32_t GroupOf(const Path& path) const {
    return (path.lanes & secluded_) != 0 ? groups_[std::countr_zero(path.lanes)] : 0;
  }
  std::optional<Path> TakeOneOfSeveral(std::optional<int64_t> after);
  uint32_t Converged(uint32_t barrier, uint32_t waiting);
  uint32_t WaitingFor(Waits waits, uint32_t key) const;
  void Free(Waits waits, uint32_t lanes);

  std::array<Path, kWarpSize> paths_{};  // No lane is on two.
  size_t count_ = 0;
  std::array<Register, sass::kConvergenceBarriers> convergence_{};
  uint32_t known_barriers_ = 0;  // The rest of those have yet to be cleared.
  uint32_t alive_ = 0;
  uint32_t secluded_ = 0;  // The lanes for which `groups_` counts.
  Register groups_{};
};

}  // namespace doorbell::sim
