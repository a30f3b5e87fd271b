// Population count, leading zeros, first set bit and reversal, of 64 bits and of the low 32.
extern "C" __global__ void bit_counts(const unsigned long long* x, int* counts,
                                      unsigned long long* reversed, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  unsigned long long v = x[i];
  unsigned low = v;
  int* c = counts + 6 * i;
  c[0] = __popc(low), c[1] = __clz(low), c[2] = __ffs(low);
  c[3] = __popcll(v), c[4] = __clzll(v), c[5] = __ffsll(v);
  reversed[i] = __brevll(v);
}
