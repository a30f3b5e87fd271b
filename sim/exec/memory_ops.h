// Loads, stores and atomics, in every space.
#pragma once

#include <utility>
#include <vector>

#include "encoder/sass/instruction.h"
#include "program/target/target.h"
#include "sim/core/code.h"
#include "sim/exec/registers.h"
#include "sim/exec/spaces.h"
#include "sim/monitor/monitor.h"

namespace doorbell::sim {

// A warp's way to memory.
class MemoryUnit {
 public:
  // What one LDGSTS has read, and has yet to write to shared memory.
  struct Copies {
    Row offsets;
    std::array<uint8_t, 16 * kWarpSize> data;  // Lane after lane.
    uint32_t first_thread;
    uint32_t lanes;
    uint32_t bytes;
    uint64_t group;
    // Those that the monitor watches for races. It then leaves every LDGSTS to the general path.
    std::vector<Monitor::Access> watched_reads;
  };

  explicit MemoryUnit(Spaces& spaces) : spaces_(&spaces) {}

  void Reset() { landed_ = started_ = 0; }
  Spaces& spaces() const { return *spaces_; }

  // For an instruction of OpClass::kMemory. Throws Fault.
  void Access(const Code::Slot& slot, WarpRegisters& registers);
  // What a generic load of 1, 2, 4 or 8 bytes would give one lane. Throws Fault.
  uint64_t Read(WarpRegisters& registers, int lane, uint64_t address, int bytes);
  // For one of OpClass::kFence. Throws Fault if a copy that lands is part of a race.
  void Fence(const sass::Instruction& instruction, uint32_t warp);
  // Whether an atomic has changed memory since this was last asked.
  bool HasChangedMemory() { return std::exchange(has_changed_memory_, false); }

  // Asynchronous copies land as late as they may, so that a missing wait shows.
  void Await(uint8_t scoreboards) {
    if ((scoreboards >> group_scoreboard_ & 1) != 0) Land(0);
  }

  // Only a loop that never waits starts so many, and each takes memory here.
  static constexpr size_t kMostCopies = 1 << 16;
  bool HasRoomForCopies() const { return started_ - landed_ < kMostCopies; }
  // Room for `offsets` and `data`, which count once they are started.
  Copies& NextCopies();
  void StartCopies(uint32_t first_thread, uint32_t lanes, uint32_t bytes);

 private:
  void StartCopy(const sass::Instruction& instruction, WarpRegisters& registers);
  void Land(size_t groups_left);
  template <int kBytes>
  void Land(const Copies& copies);

  Spaces* spaces_;
  std::vector<Copies> copies_;  // Those from `landed_` up to `started_` are on their way.
  size_t landed_ = 0;
  size_t started_ = 0;
  uint64_t open_group_ = 0;
  uint8_t group_scoreboard_ = sass::kNoScoreboard;
  bool has_changed_memory_ = false;
};

}  // namespace doorbell::sim
