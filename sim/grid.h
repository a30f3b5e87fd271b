// Runs one launch: its blocks in order, or on several threads where that changes nothing.
#pragma once

#include "encoder/submit/qmd.h"
#include "sim/code.h"
#include "sim/conflicts.h"
#include "sim/memory.h"
#include "sim/monitor.h"
#include "sim/options.h"
#include "sim/routine.h"

namespace doorbell::sim {

struct GridRun {
  const Code& code;
  submit::Qmd qmd;
  submit::Banks banks;
  Memory& memory;
  ConflictMonitor* conflicts;
  uint64_t block_budget;
  Monitor* monitor;  // If there is one, it has been told of the launch.
  const Options& options;
  Routines& routines;
};

// Returns how many warp instructions ran. Throws Fault.
uint64_t RunGrid(const GridRun& run);

}  // namespace doorbell::sim
