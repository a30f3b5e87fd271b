// y[i] = table[ids[i]], through a pointer to shared memory if the table fits, else to global.
extern "C" __global__ void generic_lookup(const float* table, const int* ids, float* y, int size,
                                          int n) {
  __shared__ float cache[64];
  const float* source = table;
  if (size <= 64) {
    for (int s = threadIdx.x; s < size; s += blockDim.x) cache[s] = table[s];
    source = cache;
  }
  __syncthreads();
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
    y[i] = source[ids[i]];
}
