// Item i gets row i % rows of a table, and the scale of its group.
extern "C" __global__ void by_rows(float* y, const float* table, const float* scales, int rows) {
  const int item = blockIdx.x;
  y[item * 32 + threadIdx.x] = table[item % rows * 32 + threadIdx.x] * scales[item / rows];
}

// The same remainder is never negative under the guard, and may be without it.
extern "C" __global__ void repeat_after(float* y, const float* x, int lead, int period, int least) {
  const int i = int(threadIdx.x) - lead;
  y[threadIdx.x] = i >= least ? x[i % period] : 0;
}

// A negative 64-bit operand takes the slow path.
extern "C" __global__ void roll(float* y, const float* x, long long shift, long long n, int lift) {
  y[threadIdx.x] = x[((threadIdx.x - shift) % n + lift) % n];
}

// A 16-bit division goes through floats, and a 64-bit one by a constant through four products.
extern "C" __global__ void narrow_and_wide(float* y, const float* x, unsigned short d, size_t at) {
  const unsigned short t = threadIdx.x;
  y[t] = x[(unsigned short)(t / d) * 7 + (at + t) % 7];
}

// nvcc makes the two tests of signs into one of (row | column).
extern "C" __global__ void halo(float* y, const float* x, int pad, int slack) {
  const int row = int(threadIdx.y) - pad, column = int(threadIdx.x) - pad;
  const bool is_inside = (row | (column + slack)) >= 0;
  y[threadIdx.y * 16 + threadIdx.x] = is_inside ? x[row * 16 + column] : 0;
}

extern "C" __global__ void first_set(float* y, const float* x, const unsigned* masks, int checks) {
  const unsigned mask = masks[threadIdx.x];
  y[threadIdx.x] = mask != 0 || !checks ? x[__ffs(mask) - 1] : 0;
}

// The remainder is the same for the whole grid, so ptxas works it out in uniform registers.
extern "C" __global__ void padded_rows(float* y, const float* x, int alignment, int rows) {
  const int columns = gridDim.y * blockDim.y + 2;
  const int pitch = columns + (columns % alignment == 0 ? 0 : alignment - columns % alignment);
  const int column = blockIdx.y * blockDim.y + threadIdx.y;
  const int first = blockIdx.x * rows + threadIdx.x;
  __shared__ float tile[512];
  const auto at = [](int row) { return (threadIdx.x + row) * (blockDim.y + 2) + threadIdx.y; };
  for (int row = 0; row < rows + 2; ++row) tile[at(row)] = x[(first + row) * pitch + column + 1];
  __syncthreads();
  for (int row = 0; row < rows; ++row) {
    y[(first + row) * pitch + column] = tile[at(row)] + tile[at(row + 1)] + tile[at(row + 2)];
  }
}

// The remainders are 64-bit differences, which start with an unsigned product.
extern "C" __global__ void swap_axes(float* y, const float* x, int inner, int middle, int outer) {
  const long long i = blockIdx.x * blockDim.x + threadIdx.x;
  const long long c = i / (inner * middle);
  const long long b = (i - c * inner * middle) / inner;
  const long long a = i - c * inner * middle - b * inner;
  y[i] = x[(b * outer + c) * inner + a];
}
