// Atomics, and loads and stores that PTX calls strong.
#include <cuda/atomic>

template <typename T>
__device__ void SumInShared(const T* x, T* y, T start) {
  __shared__ T sum;
  if (threadIdx.x == 0) sum = start;
  __syncthreads();
  atomicAdd(&sum, x[threadIdx.x]);
  __syncthreads();
  y[threadIdx.x] = sum;
}
extern "C" __global__ void sum_u64(const unsigned long long* x, unsigned long long* y) {
  SumInShared(x, y, 5ull << 32);
}
extern "C" __global__ void sum_f64(const double* x, double* y) { SumInShared(x, y, 0.5); }

template <cuda::thread_scope kScope>
__device__ void Raise(int* flag, int* y) {
  cuda::atomic_ref<int, kScope> shared(*flag);
  shared.store(7, cuda::memory_order_relaxed);
  y[blockIdx.x * blockDim.x + threadIdx.x] = shared.load(cuda::memory_order_relaxed);
}
extern "C" __global__ void raise_flag(int* flag, int* y) { Raise<cuda::thread_scope_device>(flag, y); }
extern "C" __global__ void raise_in_block(int* flag, int* y) { Raise<cuda::thread_scope_block>(flag, y); }

extern "C" __global__ void raise_and_peek(int* flag, int* y) {
  if (blockIdx.x == 0) cuda::atomic_ref<int>(*flag).store(7, cuda::memory_order_relaxed);
  if (blockIdx.x == 1) y[threadIdx.x] = *flag;
}

// The first thread's store need not come before the others' loads.
extern "C" __global__ void raise_once(int* flag, int* y) {
  cuda::atomic_ref<int> shared(*flag);
  if (threadIdx.x == 0) shared.store(7, cuda::memory_order_relaxed);
  y[threadIdx.x] = shared.load(cuda::memory_order_relaxed);
}

// Warps may see different flags, and so wait at different barriers.
extern "C" __global__ void branch_on_flag(int* flag, int* y) {
  cuda::atomic_ref<int> shared(*flag);
  if (threadIdx.x == 0) shared.store(1, cuda::memory_order_relaxed);
  if (shared.load(cuda::memory_order_relaxed) != 0) {
    asm volatile("bar.sync 1;" ::: "memory");
  } else {
    asm volatile("bar.sync 2;" ::: "memory");
  }
  y[threadIdx.x] = 0;
}

extern "C" __global__ void pass_message(int* flag, int* y) {
  cuda::atomic_ref<int, cuda::thread_scope_device> ready(*flag);
  if (blockIdx.x == 0) {
    y[0] = 3;
    ready.store(1, cuda::memory_order_release);
  } else {
    while (ready.load(cuda::memory_order_acquire) == 0) {
    }
    y[1] = y[0];
  }
}
