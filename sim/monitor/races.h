// Finds races among the threads of one launch.
//
// Causality says whether an earlier access comes before a new one, and Shadow has room for two
// reads and two writes of each place. The two are the latest, and the earlier one that lies
// furthest from it:
//
//                                  reads kept    Distance of those before
//   thread 0 reads s[0]            0
//   thread 1 reads s[0]            0, 1          0 is of the same warp
//   thread 32 reads s[0]           1, 32         both are of the same block
//   thread 33 reads s[0]           1, 33         1 is further than 32
//   __syncwarp()
//   thread 33 writes s[0]                        33 is ordered, but 1 is not: a race
//
// A write that comes after both kept reads has come through a barrier wide enough for the dropped
// ones too. Only fences, exits and barriers for part of a warp or block can make that untrue, and
// then a race may be missed. No race is ever made up.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "encoder/sass/effects.h"
#include "program/placement.h"
#include "program/target/target.h"
#include "sim/core/lanes.h"
#include "sim/monitor/causality.h"
#include "sim/monitor/shadow.h"

namespace doorbell::sim {

// How an access is reported. A spare word's load counts only once the word is used, which may be
// later.
enum class Reported : uint8_t {
  kAtOnce,
  kLate,           // No threads have met since it was made.
  kIfUsed,         // It is held against earlier accesses, but not remembered.
  kAfterWarpSync,  // Its own warp has met since, so it is held only against other warps.
};

// What an access learns of other threads' strong writes.
enum class Observes : uint8_t {
  kIfStrong,
  kNothing,  // An atomic whose result is thrown away.
  // A shared load that is waited on. ptxas leaves no mark of `volatile` on it or on the store that
  // it waits for, so it races with nothing.
  kAnyWrite,
};

// One lane's access, of at most 16 bytes. In shared memory, addresses start at 0.
struct LaneAccess {
  Region bytes;
  sass::Touch touch;
  uint32_t thread;
  uint32_t used = 0xffff;  // A bit for each byte that is not thrown away.
  sass::Strength strength = sass::Strength::kWeak;
  Reported reported = Reported::kAtOnce;
  Observes observes = Observes::kIfStrong;
  uint32_t unchanged = 0;  // For a store, a bit for each byte that holds its new value already.
};

// A weak load or store by some lanes of a warp.
struct WarpAccess {
  bool is_shared;
  bool writes;
  uint32_t bytes;  // For each lane.
  uint32_t first_thread;
  uint32_t lanes;
  uint64_t base;
  const Register* offsets;  // Each lane's, from `base`.
  // A bit for each of a lane's words. Spare ones are treated as Reported::kIfUsed.
  uint8_t used_words = 0xf;
  uint8_t spare_words = 0;
};

class RaceDetector {
 public:
  // The flag is that of Checks.
  explicit RaceDetector(bool tolerates_missing_fences = false)
      : causality_(tolerates_missing_fences) {}
  RaceDetector(const RaceDetector&) = delete;

  // As in Causality.
  void SwitchTo(size_t seat);
  void BeginBlock(const Dim3& id, uint32_t threads);
  void MeetLanes(uint32_t warp, uint32_t lanes) { causality_.MeetLanes(warp, lanes); }
  void MeetWarps(uint32_t warps, uint32_t barrier) { causality_.MeetWarps(warps, barrier); }
  void Arrive(uint32_t warp, uint32_t barrier) { causality_.Arrive(warp, barrier); }
  void MeetAll(std::span<const uint32_t> exited = {});
  void Fence(uint32_t warp, bool has_device_scope) { causality_.Fence(warp, has_device_scope); }
  void Acquire(uint32_t warp) { causality_.Acquire(warp); }
  // Whether a plain global store that changes nothing counts as no access. In a compaction in place
  // (see Causality::Signal), such a store may meet the next block's read of its neighbour.
  bool IgnoresIdleStores() const { return causality_.has_signalled(); }
  size_t size() const { return causality_.size(); }

  // Describes an earlier access that races with this one, if there is one. Throws Fault.
  std::optional<std::string> Access(bool is_shared, const LaneAccess& access);
  // The same for a whole warp, and far quicker. Returns false if an access is misaligned or may
  // race, and each lane must then come to Access. Throws Fault.
  bool TryWarp(const WarpAccess& access);

 private:
  // Lanes that each touch 2^log2_bytes, where all of those count.
  struct Sweep {
    Stamp stamp;  // Lane 0's.
    int log2_bytes;
    uint32_t lanes;
    uint64_t base;
  };
  enum class Sweeping : uint8_t { kReads, kSpareReads, kWrites };

  // A block's shared memory. Most kernels only read it between some pair of barriers. Such reads
  // can race with nothing unless a write follows before the next barrier, so they are only listed.
  struct SharedMemory {
    Shadow shadow;
    std::vector<std::pair<Sweep, Register>> listed_reads;
    bool has_new_writes = false;      // Since the last barrier.
    bool has_absent_writers = false;  // Some may be by threads that then missed a barrier.
  };

  bool TrySweep(bool is_shared, Sweeping what, const Sweep& sweep, const Register& offsets);
  template <Sweeping kWhat>
  bool NoteSweep(bool is_shared, const Sweep& sweep, const Register& offsets);
  // Moves the listed reads into the shadow.
  void NoteListedReads();
  void BeforeSharedWrite();
  void Synchronise(bool is_shared, const LaneAccess& access);

  Causality causality_;
  Shadow global_;
  std::deque<SharedMemory> seats_ = std::deque<SharedMemory>(1);
  SharedMemory* shared_ = &seats_.front();
};

}  // namespace doorbell::sim
