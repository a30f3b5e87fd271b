// Runs blocks of one launch, one after another, and within a block each warp in turn.
#pragma once

#include "program/target/target.h"
#include "sim/core/fault.h"
#include "sim/exec/profiler.h"
#include "sim/fast/routine.h"
#include "sim/machine/grid.h"
#include "sim/machine/warp.h"

namespace doorbell::sim {

class Block {
 public:
  // `routine` may be null. Throws Fault.
  Block(const GridRun& run, const Routine* routine);

  // Returns how many warp instructions ran. Throws Fault.
  uint64_t Run(const Dim3& id);
  const CountsByInstruction& counts() const { return state_.counts; }

 private:
  // Each of these three returns whether it let anything happen.
  bool TakeTurns();
  bool TakeTurn(Warp& warp);
  bool TryToOpen(uint32_t number);
  [[noreturn]] void Deadlock(const Warp& warp) const;
  [[noreturn]] void Fail(const Warp& warp, int64_t at, const Fault& fault) const;

  const GridRun& run_;
  uint32_t threads_;
  BlockState state_;
  std::vector<Warp> warps_;
};

}  // namespace doorbell::sim
