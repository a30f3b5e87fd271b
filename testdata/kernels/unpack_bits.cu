// Unpacks signed fields of `bits` bits with a funnel shift; the stream has a spare last word.
extern "C" __global__ void unpack_bits(const unsigned* words, int* y, int bits, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  unsigned at = i * bits;
  unsigned field = __funnelshift_r(words[at / 32], words[at / 32 + 1], at % 32);
  y[i] = (int)(field << (32 - bits)) >> (32 - bits);
}
