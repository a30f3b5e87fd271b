// Turns a batch of rows x n matrices over. Its rows then lie `pitch` apart.
extern "C" __global__ void turn_batch(int* y, int batch, int rows, int n, int pitch) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= batch * rows * n) return;
  int item = i / (rows * n), rest = i % (rows * n);
  y[item * rows * n + rest % n * pitch + rest / n] = i;
}

extern "C" __global__ void fill_square(int* y, int side, int columns) {
  int column = blockIdx.x * 32 + threadIdx.x, row = blockIdx.y * 8 + threadIdx.y;
  if (column < columns && row < side) y[(blockIdx.z * side + row) * side + column] = column;
}
