// Kernels that write every element of an output, in orders of their own.
extern "C" __global__ void swap_middle(float* y, int outer, int rows, int columns, int pitch) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= outer * rows * columns * 8) return;
  const int p = i / (8 * columns * rows), rest = i % (8 * columns * rows);
  const int row = rest / (8 * columns), column = rest % (8 * columns) / 8;
  y[((p * columns + column) * pitch + row) * 8 + i % 8] = i;
}

extern "C" __global__ void symmetric(float* y, int n, int skip) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= n) return;
  y[row * n + row] = 1;
#pragma unroll 1
  for (int column = row + skip; column < n; ++column) y[row * n + column] = y[column * n + row] = 2;
}

// Tiles of 16 by 16 overlap, and each writes its middle.
extern "C" __global__ void interiors(float* y, int side, int last) {
  const int tx = threadIdx.x, ty = threadIdx.y;
  const int column = blockIdx.x * 12 - 2 + tx, row = blockIdx.y * 12 - 2 + ty;
  if (tx >= 2 && ty >= 2 && tx <= last && ty <= last && column < side && row < side) {
    y[row * side + column] = 1;
  }
}

extern "C" __global__ void produce(float* y, int n) {
#pragma unroll 1
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += 1024) y[i] = i;
}

extern "C" __global__ void consume(float* z, const float* y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) z[i] = y[i];
}
