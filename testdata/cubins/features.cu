// One kernel for each thing that a cubin can carry besides code.
#include <cstdio>

struct Pair {
  int count;
  double scale;
};
struct Large {
  int words[1200];
};

__constant__ int weights[4] = {2, 3, 5, 7};
__device__ int primes[3] = {11, 13, 17};
__device__ int calls;
__device__ int* cursor = &primes[1];

extern "C" __global__ void __launch_bounds__(96) bounded(char tag, Pair pair, float* out) {
  __shared__ float tile[96];
  tile[threadIdx.x] = tag * pair.count;
  __syncthreads();
  out[threadIdx.x] = tile[95 - threadIdx.x];
}

extern "C" __global__ void tables(int* out) {
  out[threadIdx.x] = weights[threadIdx.x] * primes[threadIdx.x] + atomicAdd(&calls, 1);
}

extern "C" __global__ void pointed(int* out) { *out = *cursor; }

extern "C" __global__ void stack(int* out, int at) {
  int local[20] = {};
  local[*out] = 5;
  *out = local[at];
}

__device__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
extern "C" __global__ void recursive(int* out) { *out = fibonacci(*out); }

extern "C" __global__ void jump(int* out, int way) {
  asm volatile(
      "{ ways: .branchtargets a, b, c; brx.idx %1, ways;"
      "a: st.u32 [%0], 1; ret; b: st.u32 [%0+4], 2; ret; c: st.u32 [%0+8], 3; }" ::"l"(out),
      "r"(way));
}

extern "C" __global__ void prints(int n) { printf("%d", n); }
extern "C" __global__ void allocates(void** out) { *out = malloc(8); }
extern "C" __global__ void large(int* out, Large large) { *out = large.words[1199]; }

namespace math {
template <typename T>
__global__ void twice(T* x) {
  *x += *x;
}
template __global__ void twice(int*);
template __global__ void twice(float*);
__global__ void fill(int* x) { *x = 1; }
__global__ void fill(int* x, const int* from) { *x = *from; }
}  // namespace math
