// Loops whose indices have no closed form. Each thread has `m` elements of y.
#define KERNEL(name) extern "C" __global__ void name(const int* x, int* y, int n, int m)

KERNEL(compact) {
  int count = 0;
  for (int i = 0; i < n; ++i) {
    if (x[i] > threadIdx.x) y[threadIdx.x * m + count++] = i;
  }
}

KERNEL(lower_bound) {
  int lo = 0, hi = n;
  while (lo < hi) {
    const int mid = (lo + hi) / 2;
    if (x[mid] < threadIdx.x) lo = mid + 1; else hi = mid;
  }
  y[threadIdx.x * m + lo] = 1;
}

KERNEL(argmax) {
  int best = 0, top = -1;
  for (int i = 0; i < n; ++i) {
    if (x[i] > top) top = x[i], best = i;
  }
  y[threadIdx.x * m + best] = 1;
}

KERNEL(merge) {
  for (int i = 0, j = n / 2, k = 0; i < n / 2 && j < n;) {
    y[threadIdx.x * m + k++] = x[i] < x[j] ? x[i++] : x[j++];
  }
}

KERNEL(hop) {
  for (int i = 0, k = 0; i < n; i += x[i]) y[threadIdx.x * m + k++] = i;
}

KERNEL(ring) {
  for (int i = 0, at = 0; i < n; ++i, at = (at + 1) % 20) y[threadIdx.x * m + at] += x[i];
}

// One barrier is enough if `m` is 1, so that each trip writes the half that it does not read.
KERNEL(double_buffer) {
  __shared__ int stage[2][64];
  const int t = threadIdx.x;
  stage[0][t] = stage[1][t] = 0;
  __syncthreads();
  for (int i = 0, half = 0; i < n; ++i, half ^= 1) {
    stage[half ^ m][t] = x[i];
    y[t] += stage[half][63 - t];
    __syncthreads();
  }
}

extern "C" __global__ void grid_stride(char* y, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x) y[i] = 0;
}
