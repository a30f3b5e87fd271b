#include "verify/trace/summary.h"

#include <algorithm>
#include <span>

#include "base/int.h"
#include "encoder/sass/effects.h"
#include "encoder/sass/operands.h"
#include "program/target/target.h"
#include "verify/exec/executor.h"

namespace doorbell::verify {
namespace {

// `stride` is that of the axis in a block's linear order.
Expr ThreadIndex(char axis, Int size, Int stride, Summary& summary) {
  Expr index;
  for (Int weight = 1; weight < size;) {
    const Int extent = size / weight % 2 == 0 ? 2 : size / weight;
    const Variable digit(fmt::format("thread.{} / {}", axis, weight), {0, extent - 1});
    summary.thread_digits.insert(summary.thread_digits.begin(), digit);
    if (weight * stride % kWarpSize != 0) {
      summary.lane_digits.insert(summary.lane_digits.begin(), digit);
    }
    index = index + Expr(digit) * weight;
    weight *= extent;
  }
  return index;
}

}  // namespace

std::vector<Variable> Summary::DigitsOf(const Access& access) const {
  return Joined(Joined(access.loops, block_digits), thread_digits);
}

bool Summary::IsLinear() const {
  return std::ranges::all_of(trace.accesses, [](const Access& access) {
    return std::ranges::all_of(access.offset.terms(),
                               [](const Term& term) { return term.factors.size() == 1; });
  });
}

Expr Summary::SurePhaseOf(const Access& store) const {
  Expr phase = store.clock.phase;
  if (store.sure_guard == store.guard) return phase;
  for (const Access& earlier : std::span(trace.accesses.data(), &store)) {
    if (earlier.touch == Touch::kWrite && earlier.space == store.space &&
        earlier.source == store.source && earlier.offset == store.offset &&
        earlier.loops == store.loops) {
      phase = Max(phase, earlier.clock.phase);
    }
  }
  return phase;
}

Summary Summarise(const Kernel& kernel, const FlowGraph& graph, const std::vector<Buffer>& buffers,
                  const Instance& launch, Solver& solver) {
  Summary summary;
  std::vector<Expr> in_grid;
  Int stride = 1;
  for (size_t axis = 0; axis < 3; stride *= launch.block[axis++]) {
    // `launch` has held the grid to the hardware's limit.
    const Int blocks =
        std::clamp<Int>(launch.grid[axis].Range().most, 1, kernel.target.max_grid[axis]);
    const Variable block(fmt::format("block.{}", "xyz"[axis]), {0, blocks - 1});
    summary.block_digits.insert(summary.block_digits.begin(), block);
    summary.ids.block[axis] = block;
    summary.ids.thread[axis] = ThreadIndex("xyz"[axis], launch.block[axis], stride, summary);
    in_grid.push_back(Less(block, launch.grid[axis]));
  }
  const std::set<Variable> lanes(summary.lane_digits.begin(), summary.lane_digits.end());
  summary.trace =
      Execute({kernel, graph, buffers, launch, summary.ids, lanes}, All(in_grid), solver);
  return summary;
}

std::vector<Variable> Joined(std::vector<Variable> first, const std::vector<Variable>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace doorbell::verify
