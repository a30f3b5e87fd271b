// y[i] = x[index[i]], with 64-bit indices and count.
extern "C" __global__ void gather_i64(const double* x, const long long* index, double* y,
                                      long long n) {
  long long i = (long long)blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = x[index[i]];
}
