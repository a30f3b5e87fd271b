#include "sim/machine/lane_groups.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace doorbell::sim {

std::optional<LaneGroups::Path> LaneGroups::TakeOneOfSeveral(std::optional<int64_t> after) {
  const std::span<Path> all(paths_.data(), count_);
  const auto next = std::ranges::min_element(all, {}, [&](const Path& path) {
    return std::tuple(path.waits != Waits::kNothing, after && path.at <= *after, path.at);
  });
  if (next->waits != Waits::kNothing) return std::nullopt;
  std::rotate(next, next + 1, all.end());
  return paths_[--count_];
}

Register& LaneGroups::Convergence(uint32_t barrier) {
  if (!HasLane(known_barriers_, static_cast<int>(barrier))) convergence_[barrier] = {};
  known_barriers_ |= 1U << barrier;
  return convergence_[barrier];
}

uint32_t LaneGroups::WaitingFor(Waits waits, uint32_t key) const {
  uint32_t lanes = 0;
  for (const Path& path : paths()) lanes |= path.waits == waits && path.key == key ? path.lanes : 0;
  return lanes;
}

void LaneGroups::Free(Waits waits, uint32_t lanes) {
  if (count_ == 1 && paths_[0].waits == waits && paths_[0].lanes == lanes) {
    paths_[0] = {paths_[0].at, lanes};
    return;
  }
  const std::array<Path, kWarpSize> before = paths_;
  for (Path path : std::span(before).first(std::exchange(count_, 0))) {
    const uint32_t freed = path.waits == waits ? path.lanes & lanes : 0;
    Put({path.at, freed});
    path.lanes &= ~freed;
    Put(path);
  }
}

// In a recursive call, lanes at different depths wait at one barrier, for different lanes.
uint32_t LaneGroups::Converged(uint32_t barrier, uint32_t waiting) {
  const Register& wanted = Convergence(barrier);
  uint32_t converged = 0;
  while (waiting != 0) {
    const uint32_t lanes = wanted[std::countr_zero(waiting)];
    const uint32_t alike = LanesWhere(waiting, [&](int other) { return wanted[other] == lanes; });
    if ((lanes & alive_ & ~alike) == 0) converged |= alike;
    waiting &= ~alike;
  }
  return converged;
}

std::vector<uint32_t> LaneGroups::Release() {
  std::vector<uint32_t> met;
  const auto waits_for_lanes = [](const Path& path) {
    return path.waits == Waits::kLanes || path.waits == Waits::kConvergence;
  };
  if (std::ranges::none_of(paths(), waits_for_lanes)) return met;
  const std::array<Path, kWarpSize> before = paths_;
  for (const Path& path : std::span(before).first(count_)) {
    const uint32_t waiting = WaitingFor(path.waits, path.key);
    if (path.waits == Waits::kLanes && waiting != 0 && (path.key & alive_ & ~waiting) == 0) {
      Free(path.waits, met.emplace_back(waiting));
    } else if (path.waits == Waits::kConvergence) {
      Free(path.waits, Converged(path.key, waiting));
    }
  }
  return met;
}

uint32_t LaneGroups::WaitingAt(uint32_t barrier) const {
  return WaitingFor(Waits::kBarrier, barrier);
}

void LaneGroups::ReleaseBarrier(uint32_t barrier) { Free(Waits::kBarrier, WaitingAt(barrier)); }

}  // namespace doorbell::sim
