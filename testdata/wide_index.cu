// y[i] = x[i + skip] for i < n, with 64-bit indices, so that addresses are built from carry pairs.
extern "C" __global__ void wide_index(float* y, const float* x, unsigned long long n,
                                      unsigned long long skip) {
  unsigned long long i = blockIdx.x * 96ull + threadIdx.x;
  if (i < n) y[i] = x[i + skip];
}
