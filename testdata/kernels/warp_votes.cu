// For each 32 elements: bit 0 says that some are positive, bit 1 that all are.
extern "C" __global__ void warp_votes(const float* x, unsigned char* flags, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  bool positive = i < n && x[i] > 0.0f;
  int any = __any_sync(0xffffffffu, positive), all = __all_sync(0xffffffffu, positive || i >= n);
  if (i < n && i % 32 == 0) flags[i / 32] = (any ? 1 : 0) | (all ? 2 : 0);
}
