// Saturating sum, maximum and sum of absolute differences of four bytes at a time.
extern "C" __global__ void packed_bytes(const unsigned* a, const unsigned* b, unsigned* sum,
                                        unsigned* top, unsigned* distance, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  sum[i] = __vaddus4(a[i], b[i]);
  top[i] = __vmaxu4(a[i], b[i]);
  distance[i] = __vsadu4(a[i], b[i]);
}
