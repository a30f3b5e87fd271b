extern "C" __global__ void resize(float* y, const float* x, int from, int to) {
  const float scale = (float)from / to;
  if (threadIdx.x < to) y[threadIdx.x] = x[(int)((threadIdx.x + 0.5f) * scale)];
}

extern "C" __global__ void count(int* bins, const float* x, float last) {
  atomicAdd(&bins[(int)fminf(fmaxf(x[threadIdx.x], 0), last)], 1);
}

extern "C" __global__ void sample(float* y, const float* x, const float* at, int n, int least) {
  const float h = at[threadIdx.x];
  const int below = floorf(h);
  y[threadIdx.x] = h > -1 && h < n && below >= least ? x[below] : 0;
}

extern "C" __global__ void sines(double* y) { y[threadIdx.x] = sin(y[threadIdx.x]); }
