// y = W x on int8, four products at a time; one thread per row.
extern "C" __global__ void gemv_dp4a(const int* w, const int* x, int* y, int rows, int words) {
  int r = blockIdx.x * blockDim.x + threadIdx.x;
  if (r >= rows) return;
  int sum = 0;
  for (int k = 0; k < words; ++k) sum = __dp4a(w[r * words + k], x[k], sum);
  y[r] = sum;
}
