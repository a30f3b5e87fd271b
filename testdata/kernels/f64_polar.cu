// Turns polar coordinates to Cartesian ones in double precision.
extern "C" __global__ void f64_polar(const double* radius, const double* angle, double2* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  y[i] = make_double2(radius[i] * cos(angle[i]), radius[i] * sin(angle[i]));
}
