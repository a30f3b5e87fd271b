// For each block: how many elements are positive, whether all are, and whether any is.
extern "C" __global__ void block_votes(const float* x, int* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  bool positive = i < n && x[i] > 0.0f;
  int count = __syncthreads_count(positive);
  int all = __syncthreads_and(positive || i >= n), any = __syncthreads_or(positive);
  int* out = y + 3 * blockIdx.x;
  if (threadIdx.x == 0) out[0] = count, out[1] = all != 0, out[2] = any != 0;
}
