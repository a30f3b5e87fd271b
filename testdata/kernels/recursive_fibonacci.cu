// Fibonacci numbers by double recursion, at most seven calls deep.
static __device__ __noinline__ int fibonacci(int k) {
  return k < 2 ? k : fibonacci(k - 1) + fibonacci(k - 2);
}
extern "C" __global__ void recursive_fibonacci(const unsigned char* x, int* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  y[i] = fibonacci(x[i] % 8);
}
