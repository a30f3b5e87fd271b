// Multiplies odd integers into slots, modulo 2^32, with a compare-and-swap loop.
extern "C" __global__ void atomic_cas_product(const unsigned* x, unsigned* product, int slots,
                                              int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  unsigned* slot = &product[i % slots];
  unsigned seen = 1, expected;
  do {
    expected = seen;
    seen = atomicCAS(slot, expected, expected * (x[i] | 1));
  } while (seen != expected);
}
