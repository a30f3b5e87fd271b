// Evaluates a polynomial whose coefficients are an array in a struct passed by value.
struct Polynomial {
  int degree;
  float coefficient[6];
};
extern "C" __global__ void struct_polynomial(const __grid_constant__ Polynomial p, const float* x,
                                             float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float sum = 0.0f;
  for (int d = p.degree; d >= 0; --d) sum = sum * x[i] + p.coefficient[d];
  y[i] = sum;
}
