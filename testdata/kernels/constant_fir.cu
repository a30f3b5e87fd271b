// A five-tap filter, then a gain that each element's channel picks; both are __constant__.
__constant__ float taps[5] = {0.0625f, 0.25f, 0.375f, 0.1875f, 0.125f};
__constant__ float gains[4] = {1.0f, -2.0f, 0.5f, 3.0f};
extern "C" __global__ void constant_fir(const float* x, const int* channel, float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float sum = 0.0f;
  for (int k = 0; k < 5; ++k) sum += taps[k] * x[i + k];
  y[i] = sum * gains[channel[i]];
}
