// Lower and upper bounds on a sum, a product and a quotient, by directed rounding.
extern "C" __global__ void interval_arithmetic(const float* a, const float* b, float2* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float p = a[i], q = b[i];
  y[i] = make_float2(__fadd_rd(p, q), __fadd_ru(p, q));
  y[n + i] = make_float2(__fmul_rd(p, q), __fmul_ru(p, q));
  y[2 * n + i] = make_float2(__fdiv_rd(p, q), __fdiv_ru(p, q));
}
