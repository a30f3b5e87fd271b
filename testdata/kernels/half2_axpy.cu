// y = a * x + y on pairs of halves, fused.
#include <cuda_fp16.h>
extern "C" __global__ void half2_axpy(const __half2* x, __half2* y, float a, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  y[i] = __hfma2(__float2half2_rn(a), x[i], y[i]);
}
