// The mean of each window of 2 * RADIUS + 1, with clamped edges; -DRADIUS sets it.
#include "clamp_index.cuh"
#ifndef RADIUS
#define RADIUS 1
#endif
extern "C" __global__ void box_filter(const float* x, float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float sum = 0.0f;
  for (int d = -RADIUS; d <= RADIUS; ++d) sum += x[clamp_index(i + d, n)];
  y[i] = sum / (2 * RADIUS + 1);
}
