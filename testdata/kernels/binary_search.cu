// For each key, how many of the sorted elements are less than it.
extern "C" __global__ void binary_search(const float* sorted, const float* keys, int* y, int size,
                                         int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  int low = 0, high = size;
  while (low < high) {
    int middle = (low + high) / 2;
    if (sorted[middle] < keys[i]) low = middle + 1;
    else high = middle;
  }
  y[i] = low;
}
