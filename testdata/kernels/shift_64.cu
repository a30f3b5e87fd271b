// Shifts and rotates 64-bit integers by amounts from memory.
extern "C" __global__ void shift_64(const long long* x, const unsigned char* amount, long long* y,
                                    int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  int s = amount[i] & 63;
  unsigned long long u = x[i];
  y[3 * i] = x[i] >> s;
  y[3 * i + 1] = u >> s;
  y[3 * i + 2] = u << s | u >> (-s & 63);
}
