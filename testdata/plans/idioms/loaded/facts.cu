// Kernels whose safety rests on what is known of the indices that they load.

// A block to each sequence of a ragged batch. `extra` is 0 if it keeps to its own.
extern "C" __global__ void ragged(float* y, const float* x, const int* starts, int extra) {
  const int first = starts[blockIdx.x], length = starts[blockIdx.x + 1] - first;
  for (int i = threadIdx.x; i < length + extra; i += blockDim.x) y[first + i] = x[i];
}

// A block to each token, which it files in a page. A negative slot is padding.
extern "C" __global__ void file_tokens(float* pages, const float* x, const long long* slots,
                                       int per_page, int page_pitch) {
  const long long slot = slots[blockIdx.x];
  if (slot < 0) return;
  pages[slot / per_page * page_pitch + threadIdx.x * per_page + slot % per_page] =
      x[blockIdx.x * blockDim.x + threadIdx.x];
}

extern "C" __global__ void scatter(float* y, const float* x, const int* places, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[places[i]] = x[i];
}

// Every block adds to its own run of `y`, whose length all of them load.
extern "C" __global__ void by_length(int* y, const int* length) {
  const int n = length[0];
  if (threadIdx.x < n) y[blockIdx.x * n + threadIdx.x] = 1;
}
