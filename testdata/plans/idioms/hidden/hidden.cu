// Kernels whose faults nvcc or ptxas remove from the machine code.
__device__ inline int warp_sum(int v, unsigned mask) {
  for (int gap = 16; gap > 0; gap /= 2) v += __shfl_xor_sync(mask, v, gap);
  return v;
}

template <unsigned kMask>
__global__ void sum_warps(const int* x, int* y) {
  y[threadIdx.x] = warp_sum(x[threadIdx.x], kMask);
}
template __global__ void sum_warps<0xffffffff>(const int*, int*);
template __global__ void sum_warps<0xffff>(const int*, int*);

// Each group of 8 lanes votes. `shift` should be 8.
__global__ void vote_in_groups(const int* x, int* y, int shift) {
  const unsigned group = 0xffu << (threadIdx.x % 32 / 8 * shift);
  y[threadIdx.x] = __any_sync(group, x[threadIdx.x] > 0);
}

__global__ void share_bias(const int* x, int* y, int writer) {
  __shared__ int bias[2];
  if (threadIdx.x == writer) bias[1] = 7;
  __syncthreads();
  y[threadIdx.x] = x[threadIdx.x] + bias[1];
}

__global__ void share_bias_unsynced(const int* x, int* y) {
  __shared__ int bias;
  if (threadIdx.x == 0) bias = 7;
  y[threadIdx.x] = x[threadIdx.x] + bias;
}

__global__ void overwrite(int* __restrict__ first, int* __restrict__ second, int* y) {
  first[threadIdx.x] = 1;
  second[threadIdx.x] = 2;
  y[threadIdx.x] = first[threadIdx.x];
}

__global__ void negate(const int* __restrict__ from, int* __restrict__ to) {
  to[threadIdx.x] = -from[threadIdx.x];
}
