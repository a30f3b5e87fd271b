// All that a thread's run depends on.
#pragma once

#include "base/int.h"
#include "program/argument.h"
#include "program/buffer.h"
#include "program/expr/expr.h"
#include "verify/cfg/graph.h"
#include "verify/cfg/kernel.h"
#include "verify/ledger/instance.h"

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
  const FlowGraph& graph;
  const std::vector<Buffer>& buffers;
  const Instance& launch;
  ThreadIds ids;
  std::set<Variable> lane_digits;
  ChosenBytes chosen;
};

}  // namespace doorbell::verify
