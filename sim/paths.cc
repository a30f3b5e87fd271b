#include "sim/paths.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace doorbell::sim {

void Paths::Reset(int64_t entry, uint32_t lanes) {
  paths_.assign(1, {entry, lanes});
  alive_ = lanes;
  convergence = {};
}

std::optional<Paths::Path> Paths::Take(std::optional<int64_t> after) {
  const auto next = std::ranges::min_element(paths_, {}, [&](const Path& path) {
    return std::tuple(path.waits != Waits::kNothing, after && path.at <= *after, path.at);
  });
  if (next == paths_.end() || next->waits != Waits::kNothing) return std::nullopt;
  const Path taken = *next;
  paths_.erase(next);
  return taken;
}

int64_t Paths::NextAbove(int64_t at) const {
  int64_t next = INT64_MAX;
  for (const Path& path : paths_) {
    if (path.waits == Waits::kNothing && path.at > at) next = std::min(next, path.at);
  }
  return next;
}

void Paths::Put(const Path& path) {
  if (path.lanes == 0) return;
  for (Path& other : paths_) {
    if (other.at != path.at || other.waits != path.waits || other.key != path.key) continue;
    other.lanes |= path.lanes;
    return;
  }
  paths_.push_back(path);
}

uint32_t Paths::WaitingFor(Waits waits, uint32_t key) const {
  uint32_t lanes = 0;
  for (const Path& path : paths_) lanes |= path.waits == waits && path.key == key ? path.lanes : 0;
  return lanes;
}

void Paths::Free(Waits waits, uint32_t lanes) {
  for (Path path : std::exchange(paths_, {})) {
    const uint32_t freed = path.waits == waits ? path.lanes & lanes : 0;
    Put({path.at, freed});
    path.lanes &= ~freed;
    Put(path);
  }
}

std::vector<uint32_t> Paths::Release() {
  std::vector<uint32_t> met;
  for (const Path& path : std::vector(paths_)) {
    const uint32_t waiting = WaitingFor(path.waits, path.key);
    if (path.waits == Waits::kLanes && waiting != 0 && (path.key & alive_ & ~waiting) == 0) {
      Free(path.waits, met.emplace_back(waiting));
    } else if (path.waits == Waits::kConvergence) {
      // In a recursive call, lanes at different depths wait at one barrier, for different lanes.
      const Register& wanted = convergence[path.key];
      Free(path.waits, LanesWhere(waiting, [&](int lane) {
             const uint32_t alike =
                 LanesWhere(waiting, [&](int other) { return wanted[other] == wanted[lane]; });
             return (wanted[lane] & alive_ & ~alike) == 0;
           }));
    }
  }
  return met;
}

uint32_t Paths::WaitingAt(uint32_t barrier) const { return WaitingFor(Waits::kBarrier, barrier); }

void Paths::ReleaseBarrier(uint32_t barrier) { Free(Waits::kBarrier, WaitingAt(barrier)); }

}  // namespace doorbell::sim
