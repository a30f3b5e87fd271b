// The cosine between two rows, through functions that are really called.
static __device__ __noinline__ float dot(const float* a, const float* b, int count) {
  float sum = 0.0f;
  for (int c = 0; c < count; ++c) sum += a[c] * b[c];
  return sum;
}
static __device__ __noinline__ float length(const float* a, int count) {
  return sqrtf(dot(a, a, count));
}
extern "C" __global__ void noinline_calls(const float* a, const float* b, float* y, int cols,
                                          int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  const float *p = a + i * cols, *q = b + i * cols;
  y[i] = dot(p, q, cols) / (length(p, cols) * length(q, cols));
}
