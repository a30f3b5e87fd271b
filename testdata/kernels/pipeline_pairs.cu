// Adds each pair of floats to the next in its block, staged by the pipeline primitives; 64 threads.
#include <cuda_pipeline.h>
extern "C" __global__ void pipeline_pairs(const float2* x, float2* y) {
  __shared__ float2 tile[64];
  int t = threadIdx.x, i = blockIdx.x * 64 + t;
  __pipeline_memcpy_async(&tile[t], &x[i], sizeof(float2));
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncthreads();
  float2 p = tile[t], q = tile[(t + 1) % 64];
  y[i] = make_float2(p.x + q.x, p.y + q.y);
}
