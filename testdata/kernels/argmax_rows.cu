// The first place of each row's maximum; one warp per row.
extern "C" __global__ void argmax_rows(const float* x, long long* y, int cols) {
  float top = -INFINITY;
  int at = cols;
  for (int c = threadIdx.x; c < cols; c += 32) {
    float v = x[blockIdx.x * cols + c];
    if (v > top) top = v, at = c;
  }
  for (int d = 16; d > 0; d >>= 1) {
    float other = __shfl_down_sync(0xffffffffu, top, d);
    int other_at = __shfl_down_sync(0xffffffffu, at, d);
    if (other > top || (other == top && other_at < at)) top = other, at = other_at;
  }
  if (threadIdx.x == 0) y[blockIdx.x] = at;
}
