// Barriers for part of a block of 128 threads.

__device__ void Sync(int barrier, int threads) {
  asm volatile("bar.sync %0, %1;" ::"r"(barrier), "r"(threads) : "memory");
}
__device__ void Arrive(int barrier, int threads) {
  asm volatile("bar.arrive %0, %1;" ::"r"(barrier), "r"(threads) : "memory");
}

extern "C" __global__ void halves(const int* x, int* y, int partner, int threads) {
  __shared__ int box[128];
  const int t = threadIdx.x;
  box[t] = x[t];
  Sync(1 + t / 64, threads);
  y[t] = box[t ^ partner];
}

// Two warps fill `buffers` buffers in turn, and two empty them. Barriers 1 and 2 say that one is
// full, and 3 and 4 that one is free.
extern "C" __global__ void pipeline(const int* x, int* y, int steps, int buffers, int frees_early) {
  __shared__ int box[2][64];
  const int t = threadIdx.x;
  int sum = 0;
  if (t < 64) {
    for (int buffer = 0; buffer < buffers; ++buffer) Arrive(3 + buffer, 128);
#pragma unroll 1
    for (int step = 0; step < steps; ++step) {
      const int buffer = step & (buffers - 1);
      Sync(1 + buffer, 128);
      if (frees_early) Arrive(3 + buffer, 128);
      sum += box[buffer][63 - t];
      if (!frees_early) Arrive(3 + buffer, 128);
    }
  } else {
#pragma unroll 1
    for (int step = 0; step < steps; ++step) {
      const int buffer = step & (buffers - 1);
      Sync(3 + buffer, 128);
      box[buffer][t - 64] = x[step * 64 + t - 64];
      Arrive(1 + buffer, 128);
    }
  }
  y[t] = sum;
}
