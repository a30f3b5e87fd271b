// Threads that leave early.
template <bool kWaits>
__device__ void HandOver(int* y) {
  __shared__ int box[32];
  const int t = threadIdx.x;
  if (t >= 32) box[t - 32] = t;
  if (!kWaits && t >= 32) return;
  __syncthreads();
  if (t < 32) y[t] = box[t];
}
extern "C" __global__ void wait_then_exit(int* y) { HandOver<true>(y); }
extern "C" __global__ void exit_at_once(int* y) { HandOver<false>(y); }

// Whether a warp waits depends on what an atomic returns.
extern "C" __global__ void wait_by_ticket(int* tickets, int* y) {
  __shared__ int box[64];
  box[threadIdx.x] = threadIdx.x;
  if (atomicAdd(tickets + threadIdx.x % 2, 1) > 40) return;
  __syncthreads();
  y[threadIdx.x] = box[63 - threadIdx.x];
}

// All leave in the same trip, though which one is not known.
extern "C" __global__ void until_settled(const int* x, int* y) {
  __shared__ int box[64];
  int v = box[threadIdx.x] = x[threadIdx.x];
  __syncthreads();
  while (box[0] > 1) {
    __syncthreads();
    box[threadIdx.x] = v /= 2;
    __syncthreads();
  }
  y[threadIdx.x] = v;
}

// The count does not step evenly, but is the same in all threads.
extern "C" __global__ void halve_loaded(const int* x, int* y) {
  __shared__ int box[64];
  int v = box[threadIdx.x] = threadIdx.x;
  __syncthreads();
  for (int n = x[0]; n > 0; n /= 3) {
    box[threadIdx.x] = v;
    __syncthreads();
    v += box[63 - threadIdx.x];
    __syncthreads();
  }
  y[threadIdx.x] = v;
}

extern "C" __global__ void trap_guards(const int* x, int* y) {
  __shared__ int box[64];
  const unsigned i = box[threadIdx.x] = x[threadIdx.x];
  if (i >= 64) __trap();
  __syncthreads();
  y[threadIdx.x] = box[i];
}

extern "C" __global__ void breakpoint_guards(const int* x, int* y) {
  const unsigned i = x[threadIdx.x];
  if (i >= 64) __brkpt();
  y[threadIdx.x] = x[i];
}

extern "C" __global__ void store_after_breakpoint(const int* x, int* y) {
  if (x[threadIdx.x] < 0) {
    __brkpt();
    y[64 + threadIdx.x] = 1;
  }
}

extern "C" __global__ void breakpoint_on_size(int* y, int n) {
  if (n >= 64) __brkpt();
  y[n] = 1;
}
