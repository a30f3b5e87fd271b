// Parts of a warp that meet, as cooperative groups would have them.

// Each tile of 8 lanes takes its own rows, and trades each with the lane `partner` away.
extern "C" __global__ void tile_rows(const int* x, int* y, int rows, int partner, int syncs) {
  __shared__ int box[64];
  const int t = threadIdx.x;
  const unsigned tile = 0xffu << (t & 24);
  int sum = 0;
#pragma unroll 1
  for (int row = t / 8; row < rows; row += 8) {
    box[t] = x[row * 8 + t % 8];
    __syncwarp(tile);
    sum += box[t ^ partner];
    if (syncs > 1) __syncwarp(tile);
  }
  y[t] = sum;
}

extern "C" __global__ void tile_shuffle(const int* x, int* y, int partner) {
  const int t = threadIdx.x;
  y[t] = __shfl_xor_sync(0xffu << (t & 24), x[t], partner);
}

// Lanes with one key elect a leader, which counts them all. Lane `absent` skips the shuffle.
extern "C" __global__ void count_keys(const int* x, int* y, int* counts, int absent) {
  const int t = threadIdx.x;
  const int key = x[t] & 3;
  const unsigned peers = __match_any_sync(~0u, key);
  const int leader = __ffs(peers) - 1;
  int first = 0;
  if (t % 32 == leader) first = atomicAdd(&counts[key], __popc(peers));
  if (absent < 0 || t % 32 != absent) first = __shfl_sync(peers, first, leader);
  __syncwarp();
  y[t] = first;
}

// Each lane stores where the lane `partner` away would, within runs of `width`.
extern "C" __global__ void shuffled_index(int* y, int partner, int width) {
  y[__shfl_xor_sync(~0u, threadIdx.x, partner, width)] = threadIdx.x;
}

// Lanes read their neighbours' stores through the read-only cache, which no sync brings up to date.
extern "C" __global__ void tile_read_only(int* y, int* v) {
  const int t = threadIdx.x;
  v[t] = t;
  __syncwarp(0xffu << (t & 24));
  int seen;
  asm volatile("ld.global.nc.b32 %0, [%1];" : "=r"(seen) : "l"(v + (t ^ 1)) : "memory");
  y[t] = seen;
}
