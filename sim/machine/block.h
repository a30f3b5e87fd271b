// Runs a block, each of its warps in turn. Once that has ended, it can run another.
#pragma once

#include "program/target/target.h"
#include "sim/core/fault.h"
#include "sim/exec/profiler.h"
#include "sim/fast/routine.h"
#include "sim/machine/grid.h"
#include "sim/machine/warp.h"

namespace doorbell::sim {

// Warp instructions that may go on waiting for memory to change, while nothing else runs. Only
// another thread of the host could end such a wait, and this leaves it a second or two.
inline constexpr uint64_t kWaitBudget = uint64_t{1} << 22;

class Block {
 public:
  // `routine` may be null. Blocks that are alive at once have different seats. Throws Fault.
  Block(const GridRun& run, const Routine* routine, size_t seat = 0);

  // Runs a block to its end. Returns how many warp instructions ran. Throws Fault.
  uint64_t Run(const Dim3& id);

  // The same in pieces, so that blocks can take turns. The block has ended once a turn is idle.
  void Begin(const Dim3& id);
  Turn Continue();
  uint64_t executed() const { return state_.view.executed; }
  // For a block whose last turn was Turn::kWaited.
  [[noreturn]] void FailWaiting() const;

  const CountsByInstruction& counts() const { return state_.counts; }

 private:
  void TakeSeat();
  // Gives each warp one turn, and then opens the barriers that are full.
  Turn RunRound();
  Turn TakeTurns();
  Turn TakeTurn(Warp& warp);
  // Returns whether it opened.
  bool TryToOpen(uint32_t number);
  // Tells the monitor that a barrier has opened for these warps.
  void Meet(const Barrier& barrier, uint32_t warps);
  [[noreturn]] void Deadlock(const Warp& warp) const;
  // The same fault, with a message that starts by naming the block, the warp and the instruction.
  Fault Placed(const Warp& warp, int64_t at, const Fault& fault) const;

  const GridRun& run_;
  size_t seat_;
  uint32_t threads_;
  BlockState state_;
  std::vector<Warp> warps_;
  const Warp* running_ = nullptr;  // The last that did anything.
};

}  // namespace doorbell::sim
