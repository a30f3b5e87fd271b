#include "verify/trace/threads.h"

#include <algorithm>

namespace doorbell::verify {
namespace {

// `stride` is that of the axis in a block's linear order.
Expr ThreadIndex(char axis, Int size, Int stride, Threads& threads) {
  Expr index;
  for (Int weight = 1; weight < size;) {
    const Int extent = size / weight % 2 == 0 ? 2 : size / weight;
    const Variable digit(fmt::format("thread.{} / {}", axis, weight), {0, extent - 1});
    threads.thread_digits.insert(threads.thread_digits.begin(), digit);
    if (weight * stride % kWarpSize != 0) {
      threads.lane_digits.insert(threads.lane_digits.begin(), digit);
    }
    index = index + Expr(digit) * weight;
    weight *= extent;
  }
  return index;
}

}  // namespace

Threads ThreadsOf(const Extents& grid, const std::array<Int, 3>& block, const Dim3& max_grid) {
  Threads threads;
  std::vector<Expr> in_grid;
  Int stride = 1;
  for (size_t axis = 0; axis < 3; stride *= block[axis++]) {
    const Int blocks = std::clamp<Int>(grid[axis].Range().most, 1, max_grid[axis]);
    const Variable index(fmt::format("block.{}", "xyz"[axis]), {0, blocks - 1});
    threads.block_digits.insert(threads.block_digits.begin(), index);
    threads.ids.block[axis] = index;
    threads.ids.thread[axis] = ThreadIndex("xyz"[axis], block[axis], stride, threads);
    in_grid.push_back(Less(index, grid[axis]));
  }
  threads.in_grid = All(in_grid);
  return threads;
}

std::vector<Variable> Joined(std::vector<Variable> first, const std::vector<Variable>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace doorbell::verify
