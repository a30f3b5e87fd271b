// Kernels that are launched on a grid that grows or shrinks from one step to the next.

// Step k of an LU factorisation in place, in two launches. This one scales the column below the pivot.
extern "C" __global__ void scale_column(float* a, int n, int k) {
  const int row = k + 1 + blockIdx.x * blockDim.x + threadIdx.x;
  if (row < n) a[row * n + k] /= a[k * n + k];
}

// And this one updates the rows and columns from k + 1 up to `end`.
extern "C" __global__ void update_rest(float* a, int n, int k, int end) {
  const int column = k + 1 + blockIdx.x * blockDim.x + threadIdx.x;
  const int row = k + 1 + blockIdx.y * blockDim.y + threadIdx.y;
  if (row < end && column < end) a[row * n + column] -= a[row * n + k] * a[k * n + column];
}

// One diagonal of a table in which each entry is the sum of those above it and to its left. Row 0
// and column 0 are given. Block b takes the entry in row `first_row` + b.
extern "C" __global__ void add_diagonal(int* table, int pitch, int diagonal, int first_row) {
  const int row = first_row + blockIdx.x;
  int* entry = table + (row + 1) * pitch + (diagonal - row + 1);
  *entry = entry[-pitch] + entry[-1];
}

// Each block shuffles its 32 values through shared memory, in an order that has no fixed stride.
extern "C" __global__ void shuffle_rows(int* rows) {
  __shared__ int row[32];
  int* own = rows + blockIdx.x * 32 + threadIdx.x;
  row[threadIdx.x * 7 % 32] = *own;
  __syncthreads();
  *own = row[threadIdx.x];
}
