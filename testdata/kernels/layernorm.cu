// Normalises each row to mean 0 and variance 1, then scales and shifts it; 128 threads per row.
static __device__ float block_sum(float v, float* partial) {
  for (int d = 16; d > 0; d >>= 1) v += __shfl_xor_sync(0xffffffffu, v, d);
  if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = v;
  __syncthreads();
  return partial[0] + partial[1] + partial[2] + partial[3];
}
extern "C" __global__ void layernorm(const float* x, const float* gamma, const float* beta,
                                     float* y, int cols, float eps) {
  __shared__ float sums[4], squares[4];
  x += blockIdx.x * cols, y += blockIdx.x * cols;
  float sum = 0.0f, square = 0.0f;
  for (int c = threadIdx.x; c < cols; c += 128) sum += x[c];
  float mean = block_sum(sum, sums) / cols;
  for (int c = threadIdx.x; c < cols; c += 128) square += (x[c] - mean) * (x[c] - mean);
  float scale = rsqrtf(block_sum(square, squares) / cols + eps);
  for (int c = threadIdx.x; c < cols; c += 128) y[c] = (x[c] - mean) * scale * gamma[c] + beta[c];
}
