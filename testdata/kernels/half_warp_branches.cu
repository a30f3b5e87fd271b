// The low half of each warp takes its sum and the high half its maximum, in separate branches.
extern "C" __global__ void half_warp_branches(const int* x, int* y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, v = x[i];
  if (threadIdx.x % 32 < 16) {
    for (int d = 8; d > 0; d >>= 1) v += __shfl_xor_sync(0x0000ffffu, v, d);
  } else {
    for (int d = 8; d > 0; d >>= 1) v = max(v, __shfl_xor_sync(0xffff0000u, v, d));
  }
  y[i] = v;
}
