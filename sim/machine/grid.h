// Runs one launch: its blocks in order, or on several threads where that changes nothing. The
// blocks of a cooperative launch take turns.
#pragma once

#include "encoder/submit/qmd.h"
#include "sim/core/code.h"
#include "sim/core/memory.h"
#include "sim/core/options.h"
#include "sim/fast/routine.h"
#include "sim/monitor/conflicts.h"
#include "sim/monitor/monitor.h"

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
