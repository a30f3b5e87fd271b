// *total += dot(a, b) in double precision: shuffles within a warp, then one atomic.
extern "C" __global__ void dot_f64(const double* a, const double* b, double* total, int n) {
  double sum = 0.0;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
    sum += a[i] * b[i];
  for (int d = 16; d > 0; d >>= 1) sum += __shfl_down_sync(0xffffffffu, sum, d);
  if (threadIdx.x % 32 == 0) atomicAdd(total, sum);
}
