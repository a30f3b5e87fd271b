// Division, square root, exponential and logarithm in half precision.
#include <cuda_fp16.h>
extern "C" __global__ void half_math(const __half* a, const __half* b, __half* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  y[i] = __hdiv(a[i], b[i]);
  y[n + i] = hsqrt(b[i]);
  y[2 * n + i] = hexp(a[i]);
  y[3 * n + i] = hlog(b[i]);
}
