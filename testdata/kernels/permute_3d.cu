// y[c][a][b] = x[a][b][c]; a flat 64-bit index is split by division.
extern "C" __global__ void permute_3d(const short* x, short* y, size_t na, size_t nb, size_t nc) {
  size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= na * nb * nc) return;
  size_t b = i % nb, a = i / nb % na, c = i / (nb * na);
  y[i] = x[(a * nb + b) * nc + c];
}
