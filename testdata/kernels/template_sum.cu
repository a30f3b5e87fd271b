// Sums groups of elements; two instances of a template in a namespace, so their names are mangled.
namespace ops {
template <typename T, int kGroup>
__global__ void sum(const T* x, T* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  T total = 0;
  for (int k = 0; k < kGroup; ++k) total += x[i * kGroup + k];
  y[i] = total;
}
template __global__ void sum<float, 3>(const float*, float*, int);
template __global__ void sum<int, 5>(const int*, int*, int);
}  // namespace ops
