// The quotient and remainder of each signed integer by an argument.
extern "C" __global__ void divmod_i32(const int* x, int* quotient, int* remainder, int divisor,
                                      int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  quotient[i] = x[i] / divisor;
  remainder[i] = x[i] % divisor;
}
