// Division, square root, reciprocal square root and maximum in double precision.
extern "C" __global__ void f64_div_sqrt(const double* a, const double* b, double* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  y[i] = a[i] / b[i];
  y[n + i] = sqrt(fabs(a[i]));
  y[2 * n + i] = rsqrt(fabs(b[i]));
  y[3 * n + i] = fmax(a[i], b[i]);
}
