#include "sim/machine/lane_groups.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace doorbell::sim {

std::optional<LaneGroups::Group> LaneGroups::TakeOneOfSeveral(std::optional<int64_t> after) {
  const std::span<Group> groups(groups_.data(), count_);
  const auto next = std::ranges::min_element(groups, {}, [&](const Group& group) {
    return std::tuple(group.waits != Waits::kNothing, after && group.at <= *after, group.at);
  });
  if (next->waits != Waits::kNothing) return std::nullopt;
  std::rotate(next, next + 1, groups.end());
  return groups_[--count_];
}

void LaneGroups::TakeLanes(uint32_t lanes) {
  const auto is_taken = [&](const Group& group) { return (group.lanes & lanes) != 0; };
  count_ = std::remove_if(groups_.begin(), groups_.begin() + count_, is_taken) - groups_.begin();
  yielding_ &= ~lanes;
  ++batch_;
}

Register& LaneGroups::Convergence(uint32_t barrier) {
  if (!HasLane(known_barriers_, static_cast<int>(barrier))) convergence_[barrier] = {};
  known_barriers_ |= 1U << barrier;
  return convergence_[barrier];
}

uint32_t LaneGroups::WaitingFor(Waits waits, uint32_t key) const {
  uint32_t lanes = 0;
  for (const Group& group : all()) {
    if (group.waits == waits && group.key == key) lanes |= group.lanes;
  }
  return lanes;
}

void LaneGroups::Free(uint32_t lanes) {
  if (batch_ != 0) ++batch_;
  if (count_ == 1 && groups_[0].lanes == lanes) {
    groups_[0] = {groups_[0].at, lanes, Waits::kNothing, batch_};
    return;
  }
  const std::array<Group, kWarpSize> before = groups_;
  for (Group group : std::span(before).first(std::exchange(count_, 0))) {
    if (group.waits == Waits::kNothing && group.key != batch_) {
      groups_[count_++] = group;  // Put would move it into this batch.
      continue;
    }
    Put({group.at, group.lanes & lanes});
    group.lanes &= ~lanes;
    Put(group);
  }
}

// In a recursive call, lanes at different depths wait at one barrier, for different lanes.
void LaneGroups::FreeConverged(uint32_t barrier, uint32_t waiting) {
  Register& wanted = Convergence(barrier);
  while (waiting != 0) {
    const uint32_t awaited = wanted[std::countr_zero(waiting)];
    const auto awaits_the_same = [&](int lane) { return wanted[lane] == awaited; };
    const uint32_t arrived = LanesWhere(waiting, awaits_the_same);
    waiting &= ~arrived;
    // These have yet to come, or have left by a BREAK or a YIELD and may come all the same.
    const uint32_t absent = LanesWhere(alive_ & ~arrived, awaits_the_same);
    if ((awaited & alive_ & ~arrived & ~(yielding_ & absent)) != 0) continue;
    ForEachLane(absent, [&](int lane) { wanted[lane] &= ~arrived; });
    Free(arrived);
  }
}

std::vector<uint32_t> LaneGroups::Release() {
  std::vector<uint32_t> met;
  const auto waits_for_lanes = [](const Group& group) {
    return group.waits == Waits::kLanes || group.waits == Waits::kConvergence;
  };
  if (std::ranges::none_of(all(), waits_for_lanes)) return met;
  const std::array<Group, kWarpSize> before = groups_;
  for (const Group& group : std::span(before).first(count_)) {
    const uint32_t waiting = WaitingFor(group.waits, group.key);
    if (group.waits == Waits::kLanes && waiting != 0 && (group.key & alive_ & ~waiting) == 0) {
      Free(met.emplace_back(waiting));
    } else if (group.waits == Waits::kConvergence) {
      FreeConverged(group.key, waiting);
    }
  }
  return met;
}

std::vector<uint32_t> LaneGroups::ReleaseWithout(uint32_t lanes) {
  const uint32_t before = std::exchange(yielding_, lanes);
  std::vector<uint32_t> met = Release();
  yielding_ = before;
  return met;
}

uint32_t LaneGroups::WaitingAt(uint32_t barrier) const {
  return WaitingFor(Waits::kBarrier, barrier);
}

void LaneGroups::ReleaseBarrier(uint32_t barrier) { Free(WaitingAt(barrier)); }

}  // namespace doorbell::sim
