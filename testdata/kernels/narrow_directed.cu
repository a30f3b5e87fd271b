// Narrows doubles and 64-bit integers to float, and floats to half, in each direction.
#include <cuda_fp16.h>
extern "C" __global__ void narrow_directed(const double* d, const long long* k, const float* f,
                                           float4* of_d, float4* of_k, __half* of_f, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  of_d[i] = make_float4(__double2float_rn(d[i]), __double2float_rz(d[i]), __double2float_rd(d[i]),
                        __double2float_ru(d[i]));
  of_k[i] = make_float4(__ll2float_rn(k[i]), __ll2float_rz(k[i]), __ll2float_rd(k[i]),
                        __ll2float_ru(k[i]));
  of_f[4 * i] = __float2half_rn(f[i]);
  of_f[4 * i + 1] = __float2half_rz(f[i]);
  of_f[4 * i + 2] = __float2half_rd(f[i]);
  of_f[4 * i + 3] = __float2half_ru(f[i]);
}
