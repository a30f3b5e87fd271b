// Values that are stored, or worked out, more than once.

// Thread 0 tells the others how much of each tile is valid, in the tiles before `told`.
extern "C" __global__ void tile_counts(float* y, int n, int told) {
  __shared__ volatile int valid;
#pragma unroll 1
  for (int tile = 0; 64 * tile < n; ++tile) {
    if (threadIdx.x == 0 && tile < told) valid = n - 64 * tile;
    __syncthreads();
    if ((int)threadIdx.x < valid) y[64 * tile + threadIdx.x] = 0;
    __syncthreads();
  }
}

// Pads y, and then copies x. The shift is `skip` on one axis, and those of two axes are taken off.
extern "C" __global__ void shifted_axis(float* y, const float* x, int axis, int skip, int read) {
  const int i = blockIdx.x * 64 + threadIdx.x;
#pragma unroll 1
  for (int j = i; j < skip; j += 64) y[j] = 0;
  int shifts[320];  // Too many for registers, or to be followed byte by byte.
  shifts[0] = shifts[1] = 0;
  shifts[axis] = skip;
  if (i >= skip) y[i] = x[i - shifts[read] - shifts[read + 1]];
}

// The compiler works out the reciprocal of `pitch` again, but only for columns within `width`.
extern "C" __global__ void scaled_rows(float* y, const float* scales, int rows, int width,
                                       int pitch) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < rows * pitch;
       i += blockDim.x * gridDim.x) {
    const int row = i / pitch, column = i % pitch;
    float value = column < width ? y[i] : -1e30f;
    if (column < width) value *= scales[row];
    y[i] = value;
  }
}

// Each round picks the point farthest from the one `after` the last round's pick.
extern "C" __global__ void farthest(int* picks, const float* x, int rounds, int after) {
  __shared__ float best[64];
  __shared__ int where[64];
  const int t = threadIdx.x;
  int last = 0;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
    best[t] = fabsf(x[t] - x[last + after]), where[t] = t;
    for (int half = 32; half > 0; half /= 2) {
      __syncthreads();
      if (t < half && best[t + half] > best[t]) best[t] = best[t + half], where[t] = where[t + half];
    }
    __syncthreads();
    last = where[0];
    __syncthreads();
    if (t == 0) picks[round] = last;
  }
}
