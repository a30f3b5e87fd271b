// The threads of a launch, as variables. An id is a sum of digits, each one bit wherever the
// block's size allows, so that shifts and masks leave offsets affine. In a block of 96,
//
//     thread.x = d1 + 2 d2 + 4 d4 + 8 d8 + 16 d16 + 32 d32      with d32 in 0..2, the rest 0 or 1,
//
// so `thread.x >> 5` is just d32, and the other five are the lane's digits.
#pragma once

#include <array>
#include <vector>

#include "base/int.h"
#include "program/argument.h"
#include "program/expr/expr.h"
#include "program/target/target.h"

namespace doorbell::verify {

struct ThreadIds {
  Extents thread;
  Extents block;

  // Warps are runs of 32 in this order.
  Expr Linear(const std::array<Int, 3>& block_size) const {
    return thread[0] + (thread[1] + thread[2] * block_size[1]) * block_size[0];
  }
};

struct Threads {
  ThreadIds ids;
  std::vector<Variable> block_digits;  // Most significant first, as are the next two.
  std::vector<Variable> thread_digits;
  std::vector<Variable> lane_digits;  // Those of the thread's that differ within a warp.
  Expr in_grid = 1;                   // A grid that varies may leave out some blocks.
};

// For a launch that keeps to `max_grid`.
Threads ThreadsOf(const Extents& grid, const std::array<Int, 3>& block, const Dim3& max_grid);

std::vector<Variable> Joined(std::vector<Variable> first, const std::vector<Variable>& second);

}  // namespace doorbell::verify
