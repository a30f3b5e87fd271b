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

// The odd values are summed. With a `least` of 2, the mask stays whole only if all voted alike.
extern "C" __global__ void sum_by_parity(const int* x, int* y, unsigned least) {
  const int own = x[threadIdx.x];
  const unsigned odd = __ballot_sync(~0u, own & 1);
  unsigned mask = ~0u;
  if (odd + 1 >= least) mask = odd ^ (own & 1 ? 0 : ~0u);
  if (own & 1) y[threadIdx.x] = __reduce_add_sync(mask, own);
  __syncthreads();
}

// ptxas takes the reciprocal before the lanes part, and skips it by a BRA.U if none needs it.
extern "C" __global__ void scale_row(const float* x, float* y, int n, int last) {
  __shared__ float box[256];
  const int t = threadIdx.x;
  float sum = 0;
  for (int i = t; i < n; i += 128) sum += box[i] = __expf(x[i]);
  __syncthreads();
  const float scale = __fdividef(1, __shfl_sync(~0u, sum, 0) + 1e-6f);
  for (int i = t; i < n; i += 128) box[i] *= scale;
  __syncthreads();
  y[t] = box[last];
}
