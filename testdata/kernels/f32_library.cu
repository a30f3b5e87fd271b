// The accurate single-precision functions: log, sin, pow, erf, atan2 and fmod.
extern "C" __global__ void f32_library(const float* a, const float* b, float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  y[i] = logf(b[i]);
  y[n + i] = sinf(a[i]);
  y[2 * n + i] = powf(b[i], a[i]);
  y[3 * n + i] = erff(a[i]);
  y[4 * n + i] = atan2f(a[i], b[i]);
  y[5 * n + i] = fmodf(a[i], b[i]);
}
