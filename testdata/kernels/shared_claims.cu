// Counts each block's distinct bytes, claiming slots in shared memory by compare-and-swap.
extern "C" __global__ void shared_claims(const unsigned char* x, int* distinct, int n) {
  __shared__ int owner[256], count;
  int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
  for (int s = t; s < 256; s += blockDim.x) owner[s] = -1;
  if (t == 0) count = 0;
  __syncthreads();
  if (i < n && atomicCAS(&owner[x[i]], -1, t) == -1) atomicAdd(&count, 1);
  __syncthreads();
  if (t == 0) distinct[blockIdx.x] = count;
}
