// Masks, and tiles of a warp.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

namespace cg = cooperative_groups;

extern "C" __global__ void tile_sums(int* y) {
  auto tile = cg::tiled_partition<8>(cg::this_thread_block());
  const int sum = cg::reduce(tile, (int)threadIdx.x, cg::plus<int>());
  if (tile.thread_rank() == 0) y[threadIdx.x / 8] = sum;
}

extern "C" __global__ void tile_ballots(int* y) {
  const int ballot = __ballot_sync(0xffu << (threadIdx.x & 24), threadIdx.x % 3 == 0);
  if (threadIdx.x % 8 == 0) y[threadIdx.x / 8] = (unsigned)ballot >> threadIdx.x;
}

template <unsigned kMask>
__device__ void SumFirstWarp(int* y) {
  int v = y[threadIdx.x];
  if (threadIdx.x < 32) {
    for (int gap = 16; gap > 0; gap /= 2) v += __shfl_down_sync(kMask, v, gap);
  }
  y[threadIdx.x] = v;
}
extern "C" __global__ void whole_mask(int* y) { SumFirstWarp<0xffffffff>(y); }
extern "C" __global__ void half_mask(int* y) { SumFirstWarp<0xffff>(y); }

extern "C" __global__ void loaded_mask(const unsigned* mask, int* y) {
  int v = y[threadIdx.x];
  if (threadIdx.x < 32) v = __shfl_xor_sync(*mask, v / (v + 3), 1);
  y[threadIdx.x] = v;
}

// Each warp waits at an instruction of its own, which PTX allows without .aligned.
extern "C" __global__ void two_places(int* y) {
  __shared__ int box[32];
  const unsigned t = threadIdx.x;
  if (t / 32 == 0) {
    box[t] = t;
    asm volatile("barrier.sync 1; // first" ::: "memory");
  } else {
    asm volatile("barrier.sync 1; // second" ::: "memory");
    y[t - 32] = box[63 - t];
  }
}
