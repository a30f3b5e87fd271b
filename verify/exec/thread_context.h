#pragma once

#include <set>

#include "verify/cfg/graph.h"
#include "verify/cfg/kernel.h"
#include "verify/trace/launch_inputs.h"
#include "verify/trace/threads.h"

namespace doorbell::verify {

class MemoryGuesses;

// All that a thread's run depends on.
struct ThreadContext {
  const Kernel& kernel;
  const FlowGraph& graph;
  const LaunchInputs& launch;
  Threads threads;  // In a replay the ids are numbers, and there are no digits.
  // Only in a replay.
  ChosenBytes chosen;
  std::set<size_t> picks_a_lane;  // From the trace that it checks.
  // What this try at the trace takes memory to hold. Null in a replay.
  MemoryGuesses* guesses = nullptr;
};

}  // namespace doorbell::verify
