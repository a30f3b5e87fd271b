// Maximum, a 0-or-1 mask, a distance and a choice between pairs of halves.
#include <cuda_fp16.h>
extern "C" __global__ void half2_compare(const __half2* a, const __half2* b, __half2* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  __half2 p = a[i], q = b[i];
  y[4 * i] = __hmax2(p, q);
  y[4 * i + 1] = __hgt2(p, q);
  y[4 * i + 2] = __habs2(__hsub2(p, q));
  y[4 * i + 3] = __hble2(p, q) ? __lowhigh2highlow(p) : __hneg2(q);
}
