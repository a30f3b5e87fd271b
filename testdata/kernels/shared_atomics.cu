// Each block's sum and greatest key in each of 16 classes, by atomics on shared memory.
extern "C" __global__ void shared_atomics(const float* x, const unsigned* keys, float* sums,
                                          unsigned* tops, int n) {
  __shared__ float sum[16];
  __shared__ unsigned top[16];
  int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
  if (t < 16) sum[t] = 0.0f, top[t] = 0;
  __syncthreads();
  if (i < n) {
    atomicAdd(&sum[keys[i] % 16], x[i]);
    atomicMax(&top[keys[i] % 16], keys[i]);
  }
  __syncthreads();
  if (t < 16) sums[blockIdx.x * 16 + t] = sum[t], tops[blockIdx.x * 16 + t] = top[t];
}
