// Ways in which threads hand data to each other. `x` starts as zeros, and x[0] gets the result.
// But x[31] is a Flaw, which leaves out one part of the protocol.
#include <cooperative_groups.h>

namespace cg = cooperative_groups;

enum Flaw { kNoFlaw, kNoRelease, kNoAcquire, kNoBarrier };
#define KERNEL(name)                                                          \
  __device__ __forceinline__ void name##_with(int* x, int flaw);              \
  extern "C" __global__ void name(int* x) { name##_with(x, x[31]); }          \
  __device__ __forceinline__ void name##_with(int* x, int flaw)

__device__ int Thread() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ int Threads() { return gridDim.x * blockDim.x; }

// Each thread leaves a part, and the block that finishes last adds them all.
KERNEL(last_block) {
  __shared__ bool is_last;
  int* parts = x + 32;
  parts[Thread()] = 1;
  if (flaw != kNoRelease) __threadfence();
  if (flaw != kNoBarrier) __syncthreads();
  if (threadIdx.x == 0) is_last = atomicInc((unsigned*)&x[1], gridDim.x) == gridDim.x - 1;
  __syncthreads();
  if (!is_last) return;
  if (flaw != kNoAcquire) __threadfence();
  int sum = 0;
  for (int i = threadIdx.x; i < Threads(); i += blockDim.x) sum += parts[i];
  atomicAdd(&x[0], sum);
  if (threadIdx.x == 0) x[1] = 0;
}

// The lanes of one warp contend too.
KERNEL(lock) {
  while (atomicCAS(&x[1], 0, 1) != 0) continue;
  if (flaw != kNoAcquire) __threadfence();
  x[0] += 1;
  if (flaw != kNoRelease) __threadfence();
  atomicExch(&x[1], 0);
}

// Each block waits for the one before it, and adds to its sum, as a one-pass scan does.
KERNEL(look_back) {
  int* flags = x + 32;
  int* sums = x + 64;
  const int block = blockIdx.x;
  if (threadIdx.x != 0) return;
  for (int ready = block == 0; !ready;) {
    if (flaw == kNoAcquire) {
      asm volatile("ld.relaxed.gpu.b32 %0, [%1];" : "=r"(ready) : "l"(flags + block) : "memory");
    } else {
      asm volatile("ld.acquire.gpu.b32 %0, [%1];" : "=r"(ready) : "l"(flags + block) : "memory");
    }
  }
  x[0] = sums[block + 1] = sums[block] + blockDim.x;
  if (flaw == kNoRelease) {
    asm volatile("st.release.cta.b32 [%0], 0;" ::"l"(x + 1 + block) : "memory");  // Too narrow.
    asm volatile("st.relaxed.gpu.b32 [%0], 1;" ::"l"(flags + block + 1) : "memory");
  } else {
    asm volatile("st.release.gpu.b32 [%0], 1;" ::"l"(flags + block + 1) : "memory");
  }
}

// In place, as Thrust's `unique` is. Each block reads its tile and the cell before that, signals,
// and waits for the block before. Then it writes its cells back unchanged, and changes the first of
// that block's. The flaws are a missing signal, and a change to the cell that the next block reads.
KERNEL(in_place) {
  volatile int* flags = x + 1;
  int* tile = x + 64 + blockIdx.x * blockDim.x;
  const int value = tile[threadIdx.x] | tile[-1];
  __syncthreads();
  if (threadIdx.x == 0 && flaw != kNoRelease) {
    flags[blockIdx.x] = 1;
    while (blockIdx.x > 0 && flags[blockIdx.x - 1] == 0) continue;
  }
  __syncthreads();
  if (threadIdx.x > 0) tile[threadIdx.x] = value + (flaw == kNoBarrier);
  if (threadIdx.x == 0 && blockIdx.x > 0) tile[-64] = 7;
  atomicAdd(&x[0], 1);
}

// Each thread reads what one of the next block wrote, round after round.
KERNEL(grid_sync) {
  int* cells = x + 32;
  int value = 0;
  for (int round = 0; round < 3; ++round) {
    cells[Thread()] = value + 1;
    cg::this_grid().sync();
    value = cells[(Thread() + blockDim.x) % Threads()];
    if (flaw != kNoBarrier) cg::this_grid().sync();
  }
  atomicAdd(&x[0], value == 3);
}

KERNEL(two_warp_tile) {
  __shared__ int box[64];
  const auto tile = cg::tiled_partition<64>(cg::this_thread_block());
  box[threadIdx.x] = 1;
  if (flaw != kNoBarrier) tile.sync();
  atomicAdd(&x[0], box[threadIdx.x ^ 32]);
}

KERNEL(half_warp_tile) {
  __shared__ int box[64];
  const auto tile = cg::tiled_partition<16>(cg::this_thread_block());
  box[threadIdx.x] = 1;
  tile.sync();
  atomicAdd(&x[0], box[threadIdx.x ^ (flaw == kNoBarrier ? 32 : 8)]);
}

// The first warp, which also runs first, waits for the second.
KERNEL(shared_flag) {
  __shared__ volatile int is_ready;
  __shared__ int message;
  if (threadIdx.x == 0) is_ready = 0;
  __syncthreads();
  if (threadIdx.x == 32) {
    message = blockDim.x;
    if (flaw != kNoRelease) __threadfence_block();
    is_ready = 1;
  }
  if (threadIdx.x != 0) return;
  while (!is_ready) continue;
  __threadfence_block();
  atomicAdd(&x[0], message);
  is_ready = 0;
}

KERNEL(wait_for_last_block) {
  volatile int* flag = &x[1];
  if (threadIdx.x != 0) return;
  if (blockIdx.x == gridDim.x - 1) *flag = 1;
  while (*flag == 0) continue;
  atomicAdd(&x[0], blockDim.x);
}

// The flaws are another value, and a read beside the stores.
KERNEL(equal_stores) {
  x[0] = Threads() + (flaw == kNoRelease && Thread() == 70);
  if (flaw == kNoAcquire && Thread() == Threads() - 1) x[1] = x[blockIdx.y];
}

// Half of the tile is never written. Only with a flaw does that half count.
KERNEL(ragged_tile) {
  __shared__ int tile[64];
  if (threadIdx.x < 32) tile[threadIdx.x] = 1;
  __syncthreads();
  x[32 + Thread()] = tile[threadIdx.x] * (threadIdx.x < 32 ? 1 : flaw);
}
