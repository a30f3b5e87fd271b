// A fused multiply-add with ReLU, a sum and a minimum on pairs of bf16.
#include <cuda_bf16.h>
extern "C" __global__ void bf16x2_math(const __nv_bfloat162* a, const __nv_bfloat162* b,
                                       const __nv_bfloat162* c, __nv_bfloat162* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  y[i] = __hfma2_relu(a[i], b[i], c[i]);
  y[n + i] = __hadd2(a[i], b[i]);
  y[2 * n + i] = __hmin2(a[i], c[i]);
}
