// Sets bits, clears bits, toggles bits, counts modulo 100 and sums in 64 bits, all by atomics.
extern "C" __global__ void atomic_bits(const unsigned* x, unsigned* words,
                                       unsigned long long* total, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  unsigned v = x[i];
  atomicOr(&words[0], 1u << v % 23);
  atomicAnd(&words[1], ~(1u << v % 19));
  atomicXor(&words[2], v);
  atomicInc(&words[3], 99);
  atomicAdd(total, (unsigned long long)v);
}
