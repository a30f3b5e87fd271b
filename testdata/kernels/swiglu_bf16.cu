// y = silu(gate) * up on pairs of bf16, computed in float.
#include <cuda_bf16.h>
static __device__ float silu(float v) { return v / (1.0f + expf(-v)); }
extern "C" __global__ void swiglu_bf16(const __nv_bfloat162* gate, const __nv_bfloat162* up,
                                       __nv_bfloat162* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float2 g = __bfloat1622float2(gate[i]), u = __bfloat1622float2(up[i]);
  y[i] = __floats2bfloat162_rn(silu(g.x) * u.x, silu(g.y) * u.y);
}
