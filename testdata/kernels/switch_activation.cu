// Applies the activation that an argument chooses.
extern "C" __global__ void switch_activation(const float* x, float* y, int kind, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float v = x[i];
  switch (kind) {
    case 0: v = fmaxf(v, 0.0f); break;
    case 1: v = v > 0.0f ? v : 0.125f * v; break;
    case 2: v = 1.0f / (1.0f + expf(-v)); break;
    case 7: v = tanhf(v); break;
  }
  y[i] = v;
}
