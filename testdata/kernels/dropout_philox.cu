// Zeroes a quarter of the elements, chosen by ten rounds of a counter-based generator.
extern "C" __global__ void dropout_philox(const float* x, float* y, unsigned seed, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  unsigned a = i, b = 0, key = seed;
  for (int round = 0; round < 10; ++round, key += 0x9e3779b9u) {
    unsigned high = __umulhi(a, 0xd256d193u), low = a * 0xd256d193u;
    a = high ^ key ^ b;
    b = low;
  }
  y[i] = a < 0x40000000u ? 0.0f : x[i];
}
