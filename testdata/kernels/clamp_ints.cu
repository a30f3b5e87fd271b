// Minimum, maximum and absolute value on 16-bit, unsigned 32-bit and 64-bit integers, in place.
extern "C" __global__ void clamp_ints(short* a, unsigned* b, long long* c, short low, short high,
                                      int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  a[i] = min(max(a[i], low), high);
  b[i] = max(min(b[i], 3000000000u), 1000000000u);
  c[i] = min(llabs(c[i]), 1LL << 62);
}
