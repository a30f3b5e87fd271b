// Runs one launch: block after block, and within a block each warp as far as the next barrier.
#pragma once

#include <optional>
#include <vector>

#include "encoder/sass/instruction.h"
#include "encoder/submit/qmd.h"
#include "sim/conflicts.h"
#include "sim/memory.h"

namespace doorbell::sim {

// The program region, decoded once.
struct Code {
  explicit Code(const Build& build);

  struct Slot {
    std::optional<sass::Instruction> instruction;
    uint32_t registers_needed = 0;
  };

  const Build& build;
  std::vector<Slot> slots;
};

struct GridRun {
  const Code& code;
  submit::Qmd qmd;
  submit::Banks banks;
  Memory& memory;
  ConflictMonitor* conflicts;
  uint64_t block_budget;
};

// Returns how many warp instructions ran. Throws Fault.
uint64_t RunGrid(const GridRun& run);

}  // namespace doorbell::sim
