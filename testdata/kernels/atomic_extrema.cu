// The least and greatest of some integers, and the greatest square in 64 bits.
extern "C" __global__ void atomic_extrema(const int* x, int* range, long long* square, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  atomicMin(&range[0], x[i]);
  atomicMax(&range[1], x[i]);
  atomicMax(square, (long long)x[i] * x[i]);
}
