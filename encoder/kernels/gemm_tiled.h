// The tuned GEMM. Four warps keep a tile of C in registers, while asynchronous copies bring A and B
// through a ring of stages in shared memory. Each sum takes the same HMMA steps as in gemm_any.
#pragma once

#include "encoder/kernels/call.h"

namespace doorbell::kernels {

// Each is a multiple of 32, but for `stages`.
struct Tiling {
  int rows;
  int columns;
  int depth;  // Of K, in one stage.
  int stages;
};

// Each row of A and B must be aligned to this.
inline constexpr int kTiledAccessBytes = 16;
inline constexpr int kTiledMaxK = 1 << 24;

// `store_bytes` is 4, 8 or 16, and each row of C must be aligned to it.
Call GemmTiled(const Tiling& tiling, int store_bytes, const Expr& m, Int n, Int k);

}  // namespace doorbell::kernels
