// y = log(1 + exp(x)) in double precision.
extern "C" __global__ void f64_softplus(const double* x, double* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  y[i] = log(1.0 + exp(x[i]));
}
