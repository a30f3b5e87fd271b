// Indices that pass through shared memory or the stack.

// Each thread stages one place, and then stores at the place that another staged.
extern "C" __global__ void staged(float* y, const int* places, int overwriter) {
  __shared__ int held[64];
  held[threadIdx.x] = places[blockIdx.x * 64 + threadIdx.x];
  __syncthreads();
  if (threadIdx.x == overwriter) held[5] = 1000;
  __syncthreads();
  y[held[63 - threadIdx.x]] = threadIdx.x;
}

// Finds the greatest element by a tree of comparisons, and gives the one `after` it.
extern "C" __global__ void after_greatest(float* y, const float* x, int after) {
  __shared__ float best[64];
  __shared__ int where[64];
  const int t = threadIdx.x;
  best[t] = x[t], where[t] = t;
  for (int half = 32; half > 0; half /= 2) {
    __syncthreads();
    if (t < half && best[t + half] > best[t]) best[t] = best[t + half], where[t] = where[t + half];
  }
  __syncthreads();
  if (t == 0) y[0] = x[where[0] + after];
}

// A list on the stack, of which the first `filled` are written and the first `used` may be read.
extern "C" __global__ void listed(float* y, const float* x, const int* picks, int filled, int used) {
  int list[16];
#pragma unroll 1
  for (int i = 0; i < filled; ++i) list[i] = threadIdx.x + 32 * i;
  y[threadIdx.x] = x[list[picks[threadIdx.x] % used]];
}
