// A time loop, as a few large launches, as many small ones, or as small ones that all differ.
#include <string>
#include <utility>

__global__ void smooth(float* y, const float* x, int n, float weight) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = i == 0 || i == n - 1 ? x[i] : x[i] + weight * (x[i - 1] + x[i + 1]);
}

int main(int, char** argv) {
  const std::string name = argv[1];
  const int n = name == "large" ? 1 << 22 : 1 << 14;
  const int steps = name == "large" ? 40 : name == "small" ? 5000 : 1000;
  float* x;
  float* y;
  cudaMalloc(&x, n * sizeof(float));
  cudaMalloc(&y, n * sizeof(float));
  cudaMemset(x, 0, n * sizeof(float));
  for (int step = 0; step < steps; ++step) {
    smooth<<<n / 256, 256>>>(y, x, n, name == "distinct" ? step : 1);
    std::swap(x, y);
  }
  return cudaDeviceSynchronize();
}
