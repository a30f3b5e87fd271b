// Replaces NaN by zero and infinities by a signed limit, and flags what it changed.
extern "C" __global__ void nan_to_num(const float* x, float* y, bool* changed, float limit, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float v = x[i];
  y[i] = isnan(v) ? 0.0f : isinf(v) ? copysignf(limit, v) : v;
  changed[i] = !isfinite(v);
}
