#include <cuda_fp16.h>

__device__ int Index() { return blockIdx.x * blockDim.x + threadIdx.x; }

__device__ float WarpSum(float value) {
  for (int step = 16; step > 0; step /= 2) value += __shfl_xor_sync(~0u, value, step);
  return value;
}

extern "C" __global__ void embed(float* x, const half* table, const int* token, int width) {
  if (Index() < width) x[Index()] = table[*token * width + Index()];
}

// RMS normalisation, by one warp.
extern "C" __global__ void normalize(half* y, const float* x, int width) {
  float squares = 0;
  for (int i = threadIdx.x; i < width; i += 32) squares += x[i] * x[i];
  const float scale = rsqrtf(WarpSum(squares) / width + 1e-5f);
  for (int i = threadIdx.x; i < width; i += 32) y[i] = x[i] * scale;
}

// A warp for each head and a lane for each channel, with a running softmax.
extern "C" __global__ void attend(half* y, const float* query, const half* keys, const half* values,
                                  int length) {
  const int width = gridDim.x * 32;
  const float q = query[Index()] * rsqrtf(32);
  float most = -INFINITY, total = 0, sum = 0;
  for (int t = 0; t < length; ++t) {
    const float score = WarpSum(q * float(keys[t * width + Index()]));
    const float fade = __expf(fminf(most - score, 0));
    most = fmaxf(most, score);
    const float weight = __expf(score - most);
    total = total * fade + weight;
    sum = sum * fade + weight * float(values[t * width + Index()]);
  }
  y[Index()] = sum / total;
}

extern "C" __global__ void silu(half* y, const float* x, int n) {
  if (Index() < n) y[Index()] = x[Index()] / (1 + __expf(-x[Index()]));
}

extern "C" __global__ void add(float* y, const float* x, int n) {
  if (Index() < n) y[Index()] += x[Index()];
}
