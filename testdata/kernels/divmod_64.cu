// The signed quotient and the unsigned remainder of pairs of 64-bit integers.
extern "C" __global__ void divmod_64(const long long* a, const long long* b, long long* quotient,
                                     unsigned long long* remainder, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  quotient[i] = a[i] / b[i];
  remainder[i] = (unsigned long long)a[i] % (unsigned long long)b[i];
}
