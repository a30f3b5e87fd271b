// Reverses each row in place through dynamic shared memory; one block per row.
extern "C" __global__ void dynamic_reverse(int* x, int cols) {
  extern __shared__ int row[];
  x += blockIdx.x * cols;
  for (int c = threadIdx.x; c < cols; c += blockDim.x) row[c] = x[c];
  __syncthreads();
  for (int c = threadIdx.x; c < cols; c += blockDim.x) x[c] = row[cols - 1 - c];
}
