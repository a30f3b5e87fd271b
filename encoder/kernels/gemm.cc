#include "encoder/kernels/gemm.h"

#include <algorithm>
#include <span>

#include "encoder/kernels/gemm_any.h"
#include "encoder/kernels/gemm_tile32.h"
#include "encoder/kernels/gemm_tiled.h"

namespace doorbell::kernels {
namespace {

// Each takes 48 KiB of shared memory: the most that may be static, and two blocks to an sm_86 SM.
constexpr std::array<Tiling, 3> kTilings = {{{128, 128, 32, 3}, {128, 64, 32, 4}, {64, 64, 64, 3}}};
// With few rows the time goes to streaming B, so these make more blocks, with deeper stages.
constexpr int kFewRows = 32;
constexpr std::array<Tiling, 2> kFewRowTilings = {{{kFewRows, 64, 64, 4}, {kFewRows, 32, 128, 3}}};

// The tiling that gives the busiest SM least to do.
Tiling BestTiling(Int m, Int n, const Target& target) {
  // Loading a row counts as this many sums. It is a guess that no GPU has checked.
  constexpr int kRowCost = 64;
  const auto cost = [&](const Tiling& tiling) {
    const Int blocks = CeilDiv(m, tiling.rows) * CeilDiv(n, tiling.columns);
    return CeilDiv(blocks, target.max_sms) *
           (tiling.rows * tiling.columns + kRowCost * (tiling.rows + tiling.columns));
  };
  return m <= kFewRows ? std::ranges::min(kFewRowTilings, {}, cost)
                       : std::ranges::min(kTilings, {}, cost);
}

}  // namespace

Call Gemm(const Expr& m, const Expr& n, const Expr& k, Int result_alignment, Int source_alignment,
          const Target& target) {
  // N and K are strides. A stride that changes is proved one value at a time, which is quick only
  // for a small kernel, so the tiled kernel needs both to be constant.
  if (n.IsConstant() && k.IsConstant() && Interval{1, kTiledMaxK}.Contains(k.constant()) &&
      Gcd(2 * k.constant(), source_alignment) % kTiledAccessBytes == 0) {
    const Tiling tiling = BestTiling(m.Range().most, n.constant(), target);
    if (CeilDiv(n.constant(), tiling.columns) <= target.max_grid[1]) {
      const Int store_bytes = Gcd(Gcd(4 * n.constant(), result_alignment), kTiledAccessBytes);
      return GemmTiled(tiling, store_bytes.As<int>(), m, n.constant(), k.constant());
    }
  }
  const bool in_whole_tiles = GemmTile32Requirement(m, n, k).condition.Is(1) &&
                              GemmTile32Fits(m, n, k, target) &&
                              result_alignment % kTile32ResultAlignment == 0 &&
                              source_alignment % kTile32SourceAlignment == 0;
  return in_whole_tiles ? GemmTile32(m, n, k) : GemmAny(m, n, k);
}

}  // namespace doorbell::kernels
