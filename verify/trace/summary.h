// What every thread of a launch may do, derived from the machine code.
#pragma once

#include "program/buffer.h"
#include "program/expr/expr.h"
#include "verify/cfg/graph.h"
#include "verify/cfg/kernel.h"
#include "verify/exec/setting.h"
#include "verify/ledger/instance.h"
#include "verify/solve/solver.h"
#include "verify/trace/trace.h"

namespace doorbell::verify {

struct Summary {
  Trace trace;
  // Thread ids are sums of digits, a bit wherever the block size allows, so that shifts and masks
  // leave offsets affine.
  ThreadIds ids;
  std::vector<Variable> block_digits;  // Most significant first, as are the next two.
  std::vector<Variable> thread_digits;
  std::vector<Variable> lane_digits;  // Those of the thread's that differ within a warp.

  // The variables that pick out one execution of `access`.
  std::vector<Variable> DigitsOf(const Access& access) const;
  bool IsLinear() const;
  // The last phase in which `store`, or an earlier one that its sure guard rests on, is made.
  Expr SurePhaseOf(const Access& store) const;
};

// Throws Obstacle.
Summary Summarise(const Kernel& kernel, const FlowGraph& graph, const std::vector<Buffer>& buffers,
                  const Instance& launch, Solver& solver);

std::vector<Variable> Joined(std::vector<Variable> first, const std::vector<Variable>& second);

}  // namespace doorbell::verify
