// Kernels whose faults take values that no trace follows, so that only a run shows them.
__device__ inline int bin_of(float v, int bins) { return (sinf(v) * 0.5f + 0.5f) * bins * 1.5f; }

__global__ void count_bins(const float* x, int* counts, int bins) {
  atomicAdd(&counts[bin_of(x[blockIdx.x * blockDim.x + threadIdx.x], bins)], 1);
}

// The index is out of bounds for one key only.
__global__ void look_up(const int* keys, const float* x, float* y) {
  const int i = threadIdx.x;
  y[i] = x[keys[i] == 77777 ? int(__expf(x[i]) * 1000) : i];
}

__global__ void keep_positive(const float* x, float* y) {
  if (__expf(x[threadIdx.x]) > 1) y[threadIdx.x] = 1;
}
