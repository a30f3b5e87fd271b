// Where each lane of a warp is, as lanes diverge and meet again.
//
// Of the lanes that can run, those at the lowest address go first, and lanes that come to one
// address go on together. That is one of the orders that the hardware may choose.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "encoder/sass/instruction.h"
#include "sim/lanes.h"

namespace doorbell::sim {

class Paths {
 public:
  enum class Waits : uint8_t { kNothing, kConvergence, kLanes, kBarrier };

  struct Path {
    int64_t at;
    uint32_t lanes;
    Waits waits = Waits::kNothing;  // If it waits, it has passed the instruction before `at`.
    uint32_t key = 0;               // The convergence barrier, the lanes, or the block's barrier.
  };

  void Reset(int64_t entry, uint32_t lanes);

  // Takes out the lanes that run next, if any can. With `after`, they are the first past that
  // address if there are any, so that lanes that spin do not starve the ones they wait for.
  std::optional<Path> Take(std::optional<int64_t> after = std::nullopt);
  // Where the next lanes past `at` are.
  int64_t NextAbove(int64_t at) const;
  void Put(const Path& path);
  void Exit(uint32_t lanes) { alive_ &= ~lanes; }

  // Lets go of lanes that no longer wait for others of the warp. Returns the masks that were met.
  std::vector<uint32_t> Release();
  // The lanes that wait at a barrier of the block.
  uint32_t WaitingAt(uint32_t barrier) const;
  void ReleaseBarrier(uint32_t barrier);

  uint32_t alive() const { return alive_; }
  const std::vector<Path>& paths() const { return paths_; }

  // For each convergence barrier and lane, the lanes that it will wait for.
  std::array<Register, sass::kConvergenceBarriers> convergence{};

 private:
  uint32_t WaitingFor(Waits waits, uint32_t key) const;
  void Free(Waits waits, uint32_t lanes);

  std::vector<Path> paths_;
  uint32_t alive_ = 0;
};

}  // namespace doorbell::sim
