// sums[ids[i]] += x[i] and counts[ids[i]] += 1, by atomics.
extern "C" __global__ void scatter_add(const float* x, const int* ids, float* sums, int* counts,
                                       int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  atomicAdd(&sums[ids[i]], x[i]);
  atomicAdd(&counts[ids[i]], 1);
}
