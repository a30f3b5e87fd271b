// The median of each window of nine, by insertion into a sorted local array.
extern "C" __global__ void local_median(const short* x, short* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  short sorted[9];
#pragma unroll 1
  for (int k = 0; k < 9; ++k) {
    short v = x[i + k];
    int at = k;
    for (; at > 0 && sorted[at - 1] > v; --at) sorted[at] = sorted[at - 1];
    sorted[at] = v;
  }
  y[i] = sorted[4];
}
