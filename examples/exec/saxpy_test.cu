// An ordinary test of a correct kernel. examples/BUILD runs it under `doorbell exec`.
#include <cstdio>

__global__ void saxpy(float* y, const float* x, float a, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    y[i] += a * x[i];
  }
}

int main() {
  constexpr int kCount = 10000;
  float* x;
  float* y;
  cudaMallocManaged(&x, kCount * sizeof(float));
  cudaMallocManaged(&y, kCount * sizeof(float));
  for (int i = 0; i < kCount; ++i) x[i] = y[i] = i;
  saxpy<<<8, 128>>>(y, x, 2, kCount);
  cudaDeviceSynchronize();
  int wrong = 0;
  for (int i = 0; i < kCount; ++i) wrong += y[i] != 3 * i;
  cudaFree(x);
  cudaFree(y);
  std::printf("%d wrong\n", wrong);
  return wrong == 0 ? 0 : 1;
}
