// All that a thread's run depends on.
#pragma once

#include "verify/graph.h"
#include "verify/instance.h"

namespace doorbell::verify {

struct ThreadIds {
  Extents thread;
  Extents block;

  // Warps are runs of 32 in this order.
  Expr Linear(const std::array<Int, 3>& block_size) const {
    return thread[0] + (thread[1] + thread[2] * block_size[1]) * block_size[0];
  }
};

// Bytes of inputs and weights that a counterexample has chosen, by buffer and offset.
using ChosenBytes = std::map<std::pair<size_t, Int>, uint8_t>;

struct Setting {
  const Kernel& kernel;
  const Graph& graph;
  const std::vector<Buffer>& buffers;
  const Instance& launch;
  ThreadIds ids;
  std::set<Variable> lane_digits;
  ChosenBytes chosen;
};

}  // namespace doorbell::verify
