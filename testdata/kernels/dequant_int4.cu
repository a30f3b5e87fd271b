// Expands two 4-bit weights a byte, biased by 8, to a scaled half2.
#include <cuda_fp16.h>
extern "C" __global__ void dequant_int4(const unsigned char* q, __half2* y, __half scale, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  __half2 pair = __halves2half2(__int2half_rn((q[i] & 15) - 8), __int2half_rn((q[i] >> 4) - 8));
  y[i] = __hmul2(pair, __half2half2(scale));
}
