// Kernels whose stores are free of races because an index is one to one. An argument breaks each.

// y[c][a][b] += x[a][b][c], where y's rows are `pitch` apart.
extern "C" __global__ void rotate_axes(const float* x, float* y, unsigned na, unsigned nb, unsigned nc,
                                       unsigned pitch) {
  for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < na * nb * nc; i += gridDim.x * blockDim.x) {
    y[(i % nc * na + i / nc / nb) * pitch + i / nc % nb] += x[i];
  }
}

// Rows are dealt to blocks in steps of `stride`, and each is turned by its own number.
extern "C" __global__ void deal_rows(float* y, unsigned stride) {
  const unsigned row = (blockIdx.x * stride + blockIdx.y) % gridDim.x + blockIdx.y * gridDim.x;
  y[row * blockDim.x + (threadIdx.x + blockIdx.x) % blockDim.x] += blockIdx.x;
}

// A warp makes two passes over each row, in place.
extern "C" __global__ void normalise_rows(float* y, int columns, int pitch) {
  float* row = y + (blockIdx.x * 4 + threadIdx.x / 32) * pitch;
  float sum = 0;
  for (int i = threadIdx.x % 32; i < columns; i += 32) sum += row[i] *= row[i];
  for (int i = threadIdx.x % 32; i < columns; i += 32) row[i] *= sum;
}

// Takes the `first` 16 rows of a matrix from each later group of 16, in place.
extern "C" __global__ void eliminate(float* y, int pitch, int first) {
  float* column = y + blockIdx.x * blockDim.x + threadIdx.x;
  float pivots[16];
  for (int i = 0; i < 16; ++i) pivots[i] = column[(first + i) * pitch];
  for (int i = 0; i < 16; ++i) column[(16 * blockIdx.y + 16 + i) * pitch] -= pivots[i] * pivots[15 - i];
}
