// Threads that order their accesses by fences and atomics. Each kernel's last argument leaves out
// one thing that it needs.
enum Flaw { kNone, kNoRelease, kNoAcquire, kBlockScope, kWrongTicket };

__device__ void release(int flaw) {
  if (flaw == kBlockScope) __threadfence_block();
  else if (flaw != kNoRelease) __threadfence();
}

// Each block leaves a part, and the last one of a row to finish adds them up and clears the count.
extern "C" __global__ void last_block(int* sums, int* parts, unsigned* done, const int* x, int flaw) {
  __shared__ bool is_last;
  const int row = blockIdx.y, t = threadIdx.x;
  parts[(row * gridDim.x + blockIdx.x) * blockDim.x + t] = x[t] + blockIdx.x;
  release(flaw);
  __syncthreads();
  if (t == 0) is_last = atomicAdd(&done[row], 1) == gridDim.x - (flaw == kWrongTicket ? 2 : 1);
  __syncthreads();
  if (!is_last) return;
  if (flaw != kNoAcquire) __threadfence();
  int sum = 0;
#pragma unroll 1
  for (int b = 0; b < gridDim.x; ++b) sum += parts[(row * gridDim.x + b) * blockDim.x + t];
  sums[row * blockDim.x + t] = sum;
  if (t == 0) done[row] = 0;
}

// Each block waits for the one before it, and carries its sums on.
extern "C" __global__ void chain(int* sums, int* ready, const int* x, int flaw) {
  const int b = blockIdx.x, t = threadIdx.x;
  if (b > 0 && t == 0) {
    int seen;
    do {
      if (flaw == kNoAcquire) asm volatile("ld.relaxed.gpu.b32 %0, [%1];" : "=r"(seen) : "l"(ready + b - 1) : "memory");
      else asm volatile("ld.acquire.gpu.b32 %0, [%1];" : "=r"(seen) : "l"(ready + b - 1) : "memory");
    } while (!seen);
  }
  __syncthreads();
  sums[b * blockDim.x + t] = x[t] + (b > 0 ? sums[(b - 1) * blockDim.x + t] : 0);
  __syncthreads();
  if (t == 0) asm volatile("st.release.gpu.b32 [%0], 1;" ::"l"(ready + b) : "memory");
}

// Each thread adds to a bin under the lock of that bin.
extern "C" __global__ void locked_bins(int* bins, int* locks, const int* x, int flaw) {
  const int bin = x[threadIdx.x] & 3;
  int* lock = &locks[flaw == kWrongTicket ? threadIdx.x & 3 : bin];
  while (atomicCAS(lock, 0, 1) != 0) {}
  if (flaw != kNoAcquire) __threadfence();
  bins[bin] += threadIdx.x;
  release(flaw);
  atomicExch(lock, 0);
}
