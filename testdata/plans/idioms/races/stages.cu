// Kernels that use shared memory hundreds of times between two barriers. Each has a template
// argument that breaks it.

// c = a b, for a 64 x depth by depth x 64 tile in each block, through two buffers.
template <bool kFlips>
__device__ void Multiply(const float* a, const float* b, float* c, int width, int depth) {
  __shared__ float left[2][16][65], right[2][16][64];
  const int t = threadIdx.x, x = t % 16, y = t / 16;
  float sums[4][4] = {};
#pragma unroll 1
  for (int step = 0; step < depth / 16; ++step) {
    const int side = kFlips ? step & 1 : 0;
    for (int i = 0; i < 4; ++i) {
      left[side][x][y + 16 * i] = a[(blockIdx.y * 64 + y + 16 * i) * depth + step * 16 + x];
      right[side][y][x + 16 * i] = b[(step * 16 + y) * width + blockIdx.x * 64 + x + 16 * i];
    }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < 16; ++k) {
      for (int i = 0; i < 16; ++i) {
        sums[i / 4][i % 4] += left[side][k][4 * y + i / 4] * right[side][k][x + 16 * (i % 4)];
      }
    }
  }
  for (int i = 0; i < 16; ++i) {
    c[(blockIdx.y * 64 + 4 * y + i / 4) * width + blockIdx.x * 64 + x + 16 * (i % 4)] = sums[i / 4][i % 4];
  }
}
extern "C" __global__ void multiply(const float* a, const float* b, float* c, int width, int depth) {
  Multiply<true>(a, b, c, width, depth);
}
extern "C" __global__ void multiply_in_one_buffer(const float* a, const float* b, float* c, int width, int depth) {
  Multiply<false>(a, b, c, width, depth);
}

// Sums swizzled tiles of 2,048 floats, while the next kAhead are being copied into a ring of three.
template <int kAhead>
__device__ void SumTiles(const float4* x, float* y, int tiles) {
  __shared__ float4 ring[3][512];
  const unsigned t = threadIdx.x;
  const auto fetch = [&](unsigned tile) {
    for (unsigned i = t; i < t + 512 && tile < tiles; i += 128) {
      const unsigned to = __cvta_generic_to_shared(&ring[tile % 3][i ^ (i >> 3 & 7)]);
      asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to), "l"(x + tile * 512 + i));
    }
    asm volatile("cp.async.commit_group;");
  };
  for (int tile = 0; tile < kAhead; ++tile) fetch(tile);
  float sum = 0;
#pragma unroll 1
  for (unsigned tile = 0; tile < tiles; ++tile) {
    asm volatile("cp.async.wait_group %0;" ::"n"(kAhead - 1) : "memory");
    __syncthreads();
    fetch(tile + kAhead);
    for (int i = 0; i < 32; ++i) sum += ring[tile % 3][16 * i + t % 16].y;
  }
  y[t] = sum;
}
extern "C" __global__ void sum_tiles(const float4* x, float* y, int tiles) { SumTiles<2>(x, y, tiles); }
extern "C" __global__ void sum_tiles_too_far_ahead(const float4* x, float* y, int tiles) {
  SumTiles<3>(x, y, tiles);
}

// Running sums over each `kGroup` threads, ordered by meetings of the warp alone.
template <int kGroup>
__device__ void Scan(float* y) {
  __shared__ float sums[256];
  const int t = threadIdx.x;
  float own = sums[t] = y[t];
  __syncthreads();
#pragma unroll
  for (int gap = 1; gap < kGroup; gap *= 2) {
    if (t % kGroup >= gap) own += sums[t - gap];
    __syncwarp();
    sums[t] = own;
    __syncwarp();
  }
  y[t] = own;
}
extern "C" __global__ void scan_warps(float* y) { Scan<32>(y); }
extern "C" __global__ void scan_pairs_of_warps(float* y) { Scan<64>(y); }
