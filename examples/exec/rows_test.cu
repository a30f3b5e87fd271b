// An ordinary test of a kernel that reverses each row of a matrix. The kernel lacks a barrier, which
// a GPU may well forgive: both of its warps usually store before either loads.
#include <cstdio>
#include <vector>

constexpr int kRows = 8;
constexpr int kWidth = 64;

__global__ void reverse_rows(float* y, const float* x) {
  __shared__ float row[kWidth];
  const int first = blockIdx.x * kWidth;
  row[threadIdx.x] = x[first + threadIdx.x];
  y[first + threadIdx.x] = row[kWidth - 1 - threadIdx.x];
}

int main() {
  std::vector<float> data(kRows * kWidth);
  for (size_t i = 0; i < data.size(); ++i) data[i] = i;
  const size_t bytes = data.size() * sizeof(float);
  float* x;
  float* y;
  cudaMalloc(&x, bytes);
  cudaMalloc(&y, bytes);
  cudaMemcpy(x, data.data(), bytes, cudaMemcpyHostToDevice);
  for (int turn = 0; turn < 1001; ++turn) {
    reverse_rows<<<kRows, kWidth>>>(y, x);
    std::swap(x, y);
  }
  cudaMemcpy(data.data(), x, bytes, cudaMemcpyDeviceToHost);
  cudaFree(x);
  cudaFree(y);
  const bool is_right = data.front() == kWidth - 1 && data.back() == (kRows - 1) * kWidth;
  std::puts(is_right ? "passed" : "FAILED");
  return is_right ? 0 : 1;
}
