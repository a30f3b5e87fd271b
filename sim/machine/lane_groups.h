// Where each lane of a warp is, as lanes diverge and meet again. A group is lanes that run
// together.
//
//   0: BSSY B0            All 32 lanes are one group. Each notes in B0 that it will wait for all.
//   1: @P0 BRA 3          Put leaves two groups: the lanes with P0 at 3, and the rest at 2.
//   2: MOV R0, RZ
//   3: BSYNC B0           Each group that comes waits at 4, and Release frees them as one.
//   4: ...
//
// By default Take chooses the group at the lowest address, and groups that come to one address
// merge, so here they merge at 3. That is one order that the hardware may choose. SeededOrder
// chooses among the others, through TakeLanes.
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
  // At a BSYNC, a WARPSYNC and a BAR.
  enum class Waits : uint8_t { kNothing, kConvergence, kLanes, kBarrier };

  struct Group {
    int64_t at;
    uint32_t lanes;
    Waits waits = Waits::kNothing;  // If it waits, it has passed the instruction before `at`.
    // What it waits for: the convergence barrier, the lanes, or the block's barrier. If it can run,
    // its batch. Groups at one address merge only if their keys are equal.
    uint32_t key = 0;
  };

  void Reset(int64_t entry, uint32_t lanes) {
    groups_[0] = {entry, lanes};
    count_ = 1;
    alive_ = lanes;
    known_barriers_ = secluded_ = yielding_ = batch_ = 0;
  }

  // Takes out the lanes that run next, if any can. With `after`, they are the first past that
  // address if there are any, so that lanes that spin do not starve the ones they wait for.
  std::optional<Group> Take(std::optional<int64_t> after) {
    if (count_ > 1) return TakeOneOfSeveral(after);
    if (count_ == 0 || groups_[0].waits != Waits::kNothing) return std::nullopt;
    return groups_[--count_];
  }
  // Takes out the groups of these lanes. Once this has been called, lanes merge only within a
  // batch: when they are put back after one instruction, or are freed from one wait.
  void TakeLanes(uint32_t lanes);
  // The address of the nearest group past `at` that can run.
  int64_t NextAbove(int64_t at) const {
    int64_t next = INT64_MAX;
    for (const Group& group : all()) {
      if (group.waits == Waits::kNothing && group.at > at) next = std::min(next, group.at);
    }
    return next;
  }
  void Put(Group group) {
    if (group.lanes == 0) return;
    if (group.waits == Waits::kNothing) group.key = batch_;
    for (Group& other : std::span(groups_.data(), count_)) {
      if (other.at != group.at || other.waits != group.waits || other.key != group.key) continue;
      if (secluded_ != 0 && SeclusionOf(other) != SeclusionOf(group)) continue;
      other.lanes |= group.lanes;
      return;
    }
    groups_[count_++] = group;
  }
  // From now on these lanes, which have been taken out, merge only with others that gave the same
  // `mask` to a WARPSYNC. A mask of 0 lets them merge with any again.
  void Seclude(uint32_t lanes, uint32_t mask) {
    secluded_ = mask != 0 ? secluded_ | lanes : secluded_ & ~lanes;
    if (mask != 0) ForEachLane(lanes, [&](int lane) { seclusions_[lane] = mask; });
  }
  void Exit(uint32_t lanes) { alive_ &= ~lanes; }
  // No BSYNC waits for these lanes until TakeLanes next takes them.
  void Yield(uint32_t lanes) { yielding_ |= lanes; }

  // Frees lanes that no longer wait for others of the warp. Returns the lanes of each WARPSYNC that
  // has opened.
  std::vector<uint32_t> Release();
  // The same, but no BSYNC waits for these lanes.
  std::vector<uint32_t> ReleaseWithout(uint32_t lanes);
  // The lanes that wait at a barrier of the block.
  uint32_t WaitingAt(uint32_t barrier) const;
  void ReleaseBarrier(uint32_t barrier);

  uint32_t alive() const { return alive_; }
  std::span<const Group> all() const { return {groups_.data(), count_}; }

  // For each lane, the lanes that it will wait for at that convergence barrier.
  Register& Convergence(uint32_t barrier);

 private:
  uint32_t SeclusionOf(const Group& group) const {
    return (group.lanes & secluded_) != 0 ? seclusions_[std::countr_zero(group.lanes)] : 0;
  }
  std::optional<Group> TakeOneOfSeveral(std::optional<int64_t> after);
  void FreeConverged(uint32_t barrier, uint32_t waiting);
  uint32_t WaitingFor(Waits waits, uint32_t key) const;
  void Free(uint32_t lanes);

  std::array<Group, kWarpSize> groups_{};  // No lane is in two.
  size_t count_ = 0;
  std::array<Register, sass::kConvergenceBarriers> convergence_{};
  uint32_t known_barriers_ = 0;  // A bit for each of those that has been cleared since Reset.
  uint32_t alive_ = 0;
  uint32_t secluded_ = 0;  // The lanes for which `seclusions_` counts.
  Register seclusions_{};
  uint32_t yielding_ = 0;
  uint32_t batch_ = 0;  // It stays 0 in the default order.
};

}  // namespace doorbell::sim
