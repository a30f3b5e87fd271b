// Loads, stores and atomics, in every space.
#pragma once

#include <deque>
#include <span>

#include "sim/conflicts.h"
#include "sim/memory.h"
#include "sim/monitor.h"
#include "sim/registers.h"

namespace doorbell::sim {

// What all warps of a block can touch.
struct Spaces {
  Memory& global;
  Bytes shared;                // The block's own, from the target's first_shared_byte.
  Bytes local;                 // Each thread's stack in turn.
  ConflictMonitor* conflicts;  // Null if the launch is ordered with every other.
  Monitor* monitor;            // Null if nothing says what the launch may touch.
};

// A warp's way to memory.
class MemoryUnit {
 public:
  explicit MemoryUnit(Spaces& spaces) : spaces_(&spaces) {}

  void Reset() { groups_.assign(1, {}); }

  // Returns false, having done nothing, for any other instruction. `live_words` has a bit for each
  // word of the result that is used. Throws Fault.
  bool Execute(const sass::Instruction& instruction, uint8_t live_words, bool starts_atomic,
               WarpRegisters& registers);

  // Asynchronous copies land as late as they may, so that a missing wait shows.
  void Await(uint8_t scoreboards) {
    if ((scoreboards >> group_scoreboard_ & 1) != 0) Land(0);
  }

 private:
  struct Copy {
    Monitor::Access to;
    std::array<uint8_t, 16> data;
  };

  void StartCopy(const sass::Instruction& instruction, WarpRegisters& registers);
  void Land(size_t groups_left);

  Spaces* spaces_;
  std::deque<std::vector<Copy>> groups_;  // The last is still open.
  uint8_t group_scoreboard_ = sass::kNoScoreboard;
};

}  // namespace doorbell::sim
