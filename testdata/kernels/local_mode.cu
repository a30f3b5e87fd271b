// The commonest low five bits in each row, the least on a tie, counted in a local array.
extern "C" __global__ void local_mode(const unsigned char* x, int* mode, int cols, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  int counts[32] = {};
  for (int c = 0; c < cols; ++c) ++counts[x[i * cols + c] % 32];
  int best = 0;
  for (int v = 1; v < 32; ++v)
    if (counts[v] > counts[best]) best = v;
  mode[i] = best;
}
