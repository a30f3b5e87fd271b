// How many Collatz steps take each number to 1, up to a cap.
extern "C" __global__ void collatz(const unsigned* x, unsigned short* steps, int cap, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  unsigned long long v = x[i];
  int count = 0;
  for (; v != 1 && count < cap; ++count) v = v % 2 ? 3 * v + 1 : v / 2;
  steps[i] = count;
}
