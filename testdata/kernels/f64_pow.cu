// Raises doubles to a power that is an argument.
extern "C" __global__ void f64_pow(const double* x, double* y, double exponent, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  y[i] = pow(x[i], exponent);
}
