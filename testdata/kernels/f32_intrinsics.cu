// The fast single-precision functions: log, cos, pow, saturation and the hardware's tanh.
extern "C" __global__ void f32_intrinsics(const float* a, const float* b, float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float t;
  asm("tanh.approx.f32 %0, %1;" : "=f"(t) : "f"(a[i]));
  y[i] = __logf(b[i]);
  y[n + i] = __cosf(a[i]);
  y[2 * n + i] = __powf(b[i], a[i]);
  y[3 * n + i] = __saturatef(a[i] * b[i]);
  y[4 * n + i] = t;
}
