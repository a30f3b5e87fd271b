// Reverses tiles of 64 floats through cp.async, which fills the tail with zeros; 64 threads.
extern "C" __global__ void cp_async_pad(const float* x, float* y, int n) {
  __shared__ float tile[64];
  int t = threadIdx.x, i = blockIdx.x * 64 + t;
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4, %2;"
               :
               : "r"((unsigned)__cvta_generic_to_shared(&tile[t])), "l"(x + min(i, n - 1)),
                 "r"(i < n ? 4 : 0)
               : "memory");
  asm volatile("cp.async.wait_all;" ::: "memory");
  __syncthreads();
  y[i] = tile[63 - t];
}
