// Interpolates a byte signal at positions that are floats, clamped to its ends.
#include "clamp_index.cuh"
extern "C" __global__ void sample_linear(const unsigned char* signal, const float* at, float* y,
                                         int size, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float left = floorf(at[i]), part = at[i] - left;
  int k = (int)fminf(fmaxf(left, -1.0f), size);
  y[i] = (1.0f - part) * __ldg(&signal[clamp_index(k, size)]) +
         part * __ldg(&signal[clamp_index(k + 1, size)]);
}
