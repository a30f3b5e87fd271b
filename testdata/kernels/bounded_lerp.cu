// y = a + t * (b - a), four elements a thread, for blocks of at most 128 threads.
extern "C" __global__ void __launch_bounds__(128, 4)
    bounded_lerp(const float* __restrict__ a, const float* __restrict__ b, float* __restrict__ y,
                 float t, int n) {
#pragma unroll
  for (int k = 0; k < 4; ++k) {
    int i = (blockIdx.x * 4 + k) * blockDim.x + threadIdx.x;
    if (i < n) y[i] = a[i] + t * (b[i] - a[i]);
  }
}
