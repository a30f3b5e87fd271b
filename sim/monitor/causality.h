// Which accesses of a launch come before which: the PTX manual's "causality order".
//
// A warp's accesses between two of its synchronisations make an epoch. Epochs are numbered as they
// open, and an access is known by its Stamp: 32 times its epoch, plus its lane. Stamps serve as
// times too. To know a warp "up to 96" is to come after all its accesses with lower stamps.
//
//   block 0   x = 1                   stamp 32: epoch 1, lane 0
//             __threadfence()         Fence: block 0 publishes that warp up to 64
//             atomicAdd(&flag, 1)     Release: the flag carries what block 0 has published
//   block 1   while (!flag);          Observe: this warp has seen what the flag carries
//             __threadfence()         Fence: and now it has acquired that
//             __syncthreads()         MeetAll: so have the other warps of block 1
//             y = x                   Stamp 32 is below 64, so its Distance is kOrdered
//
// Barriers are followed for each thread. Fences are followed for whole warps, since ptxas lets one
// lane fence and run an atomic on behalf of the others.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "program/placement.h"
#include "program/target/target.h"
#include "sim/core/lanes.h"
#include "sim/monitor/vector_clock.h"

namespace doorbell::sim {

using Stamp = uint32_t;  // 0 stands for no access, which comes before everything.

// How all the accesses of an epoch were made. Those listed first can race with the most.
enum class Manner : uint8_t {
  kWeak,
  kUntimed,  // Weak, and made at some unknown time before its warp last met.
  kBlockStrong,
  kBlockAtomic,
  kDeviceStrong,
  kDeviceAtomic,
};

// Whether an earlier access comes before what a thread does now, and if not, whose it is.
enum class Distance : uint8_t { kOrdered, kSameWarp, kSameBlock, kOtherBlock };

// Warps are numbered within the running block.
class Causality {
  struct LiveWarp;
  struct LiveBlock;

 public:
  static constexpr size_t kMostEpochs = (size_t{1} << 27) - 1;  // Stamps have 32 bits.

  // What one warp comes after. It is valid until the next call that is not const.
  class Viewpoint {
   public:
    Distance DistanceOf(Stamp earlier, uint32_t lane) const;
    // Whether no access with this stamp can race with anything from now on.
    bool IsSettled(Stamp earlier) const { return earlier < settled_; }

   private:
    friend class Causality;

    const uint32_t* warp_of_epoch_;
    const LiveBlock* block_;
    const LiveWarp* warp_;
    const VectorClock* clock_;
    uint32_t number_;  // The warp's, in the launch.
    Stamp settled_;
  };

  // The flag is that of Checks.
  explicit Causality(bool tolerates_missing_fences)
      : tolerates_missing_fences_(tolerates_missing_fences) {}
  Causality(const Causality&) = delete;

  // Blocks that are alive at once each have a seat. The running block is the one in this seat.
  void SwitchTo(size_t seat);
  // It takes the place of the block that was in the seat. Throws Fault if there are too many.
  void BeginBlock(const Dim3& id, uint32_t threads);

  // Those that meet then each come after whatever any of them came after.
  void MeetLanes(uint32_t warp, uint32_t lanes);
  // `warps` has a bit for each that waits at `barrier`. They also come after each Arrive there.
  void MeetWarps(uint32_t warps, uint32_t barrier);
  // The warp goes on without waiting, so it comes after nothing more.
  void Arrive(uint32_t warp, uint32_t barrier);
  // `exited` has the absent lanes of each warp, or is empty. An exit orders nothing, so an access
  // by such a lane is ordered only if it met one of the others afterwards. Returns whether any lane
  // is absent for the first time.
  bool MeetAll(std::span<const uint32_t> exited);

  // A MEMBAR. One of the device's scope also acquires.
  void Fence(uint32_t warp, bool has_device_scope);
  // The warp now comes after what the strong reads before this have observed.
  void Acquire(uint32_t warp);
  // A strong read of any scope. Machine code marks no acquire within a block, so this is one.
  void ObserveBlock(uint32_t warp);
  // A strong read and a strong write of global memory, with the device's scope.
  void Observe(uint32_t warp, Region bytes);
  void Release(Region bytes);

  // Where missing fences are tolerated. A one-pass compaction in place, such as Thrust's `unique`,
  // reads its tile and signals with a strong store, and later blocks that have seen a signal
  // overwrite the tile. No fence is needed, since the loads have returned before the signal is
  // sent.
  void Signal();
  bool has_signalled() const { return blocks_[block_->number].last_signal != 0; }
  // Whether the running block may overwrite what this read of another block read.
  bool IsSignalledDone(Stamp read) const;

  // For an access that lane 0 makes now. Throws Fault if there are too many epochs.
  Stamp StampOf(uint32_t warp, Manner manner) {
    Stamp& open = block_->warps[warp].open[static_cast<size_t>(manner)];
    return open != 0 ? open : open = OpenEpoch(warp, manner);
  }
  // `may_be_stale` is for a weak read, which a cache may serve.
  Viewpoint ViewpointOf(uint32_t warp, bool is_shared, bool may_be_stale) const;

  // The warp's number in its block.
  uint32_t WarpOf(Stamp stamp) const { return warp_of_epoch_[stamp / kWarpSize] % kWarpsPerBlock; }
  Manner MannerOf(Stamp stamp) const { return manner_of_epoch_[stamp / kWarpSize]; }
  // Such as "thread 3 of block (1, 0, 0)".
  std::string ThreadOf(Stamp stamp) const;
  // Whether some thread of the running block has missed a barrier.
  bool has_absentees() const { return !block_->last_met.empty(); }
  // What takes memory here: the epochs and the blocks so far.
  size_t size() const { return warp_of_epoch_.size() + blocks_.size(); }

 private:
  using LaneTimes = std::array<Stamp, kWarpSize>;

  struct LiveWarp {
    uint32_t launched = 0;  // Its lanes.
    uint32_t absent = 0;    // Those that have missed a barrier.
    std::array<Stamp, static_cast<size_t>(Manner::kDeviceAtomic) + 1> open{};  // Epochs, or 0.
    Stamp all_met = 0;            // When all its lanes last met.
    std::vector<LaneTimes> seen;  // Up to when each lane knows each other. Empty unless some met.
    VectorClock acquired;
    VectorClock observed;  // That, and what a fence would add to it.
    // The last of each that it joined. A loop that waits would join them again and again.
    VectorClock last_fenced;
    VectorClock last_carried;
  };

  // What the warps that have arrived at a barrier, and gone on, had acquired and observed.
  struct Arrivals {
    VectorClock acquired;
    VectorClock observed;
  };

  struct LiveBlock {
    uint32_t number = 0;
    std::vector<LiveWarp> warps;
    Stamp all_met = 0;  // When its last barrier opened, or it began.
    Stamp settled = 0;  // The same, for the last barrier that no thread missed.
    // By warp, what stands in for `all_met` for each absent lane. Empty if there are none.
    std::vector<LaneTimes> last_met;
    std::unordered_map<uint32_t, Arrivals> arrivals;  // By barrier.
    bool has_observed = false;
    VectorClock fenced;     // What comes before any of its fences.
    VectorClock published;  // What comes before those of the device's scope.
  };

  // What is kept of a block that may have ended.
  struct BlockRecord {
    Dim3 id;
    Stamp last_signal = 0;
  };

  // What a word of global memory carries to those who observe it.
  struct Carried {
    VectorClock clock;
    VectorClock last_joined;
  };

  Stamp Now() const { return warp_of_epoch_.size() * kWarpSize; }
  Stamp OpenEpoch(uint32_t warp, Manner manner);
  bool NoteAbsent(uint32_t warp, uint32_t exited);
  // Gives each of `warps` the clocks of all of them, and `extra`.
  void Share(uint32_t warps, const VectorClock& extra);

  bool tolerates_missing_fences_;
  std::vector<uint32_t> warp_of_epoch_ = {0};  // Its number in the launch.
  std::vector<Manner> manner_of_epoch_ = {Manner::kWeak};
  std::vector<BlockRecord> blocks_;
  std::deque<LiveBlock> seats_ = std::deque<LiveBlock>(1);
  LiveBlock* block_ = &seats_.front();
  std::unordered_map<uint64_t, Carried> carried_;  // By address / 4.
};

inline Distance Causality::Viewpoint::DistanceOf(Stamp earlier, uint32_t lane) const {
  if (IsSettled(earlier)) return Distance::kOrdered;
  const uint32_t warp = warp_of_epoch_[earlier / kWarpSize];
  const uint32_t its_lane = earlier % kWarpSize;
  Distance distance = Distance::kOtherBlock;
  if (warp / kWarpsPerBlock == block_->number) {
    if (earlier < block_->settled) return Distance::kOrdered;
    distance = Distance::kSameBlock;
    if (warp == number_) {
      if (its_lane == lane || earlier < warp_->all_met) return Distance::kOrdered;
      if (!warp_->seen.empty() && earlier < warp_->seen[lane][its_lane]) return Distance::kOrdered;
      distance = Distance::kSameWarp;
    }
    // Only a block in which some thread has missed a barrier gets past this test.
    if (earlier < block_->all_met) {
      const uint32_t index = warp % kWarpsPerBlock;
      const bool is_absent = HasLane(block_->warps[index].absent, static_cast<int>(its_lane));
      if (!is_absent || earlier < block_->last_met[index][its_lane]) return Distance::kOrdered;
    }
  }
  return !clock_->empty() && earlier < clock_->At(warp) ? Distance::kOrdered : distance;
}

}  // namespace doorbell::sim
