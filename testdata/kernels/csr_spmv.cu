// y = A x for A in compressed rows; the indices are clamped, so that bad data stays in bounds.
#include "clamp_index.cuh"
extern "C" __global__ void csr_spmv(const int* starts, const int* columns, const float* values,
                                    const float* x, float* y, int nonzeros, int cols, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float sum = 0.0f;
  int end = min(starts[i + 1], nonzeros);
  for (int e = max(starts[i], 0); e < end; ++e) sum += values[e] * x[clamp_index(columns[e], cols)];
  y[i] = sum;
}
