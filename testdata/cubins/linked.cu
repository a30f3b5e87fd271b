// Kernels that call into linked_library.cu. The stored files are from nvcc 13.0, with
// A="-gencode arch=compute_86,code=sm_86 -gencode arch=compute_90,code=sm_90":
//
//   nvcc $A -compress-mode=size -lineinfo -rdc=true -dlink -fatbin linked.cu linked_library.cu \
//       -o linked.fatbin
//   nvcc $A -compress-mode=size -G -include linked_library.cu -DWHOLE -fatbin linked.cu \
//       -o debug.fatbin
#include <cassert>
#include <cstdio>

#ifndef WHOLE
extern __device__ int counter;
extern __constant__ int taps[4];
__device__ int twice(int x);
__device__ int four_times(int x);
__device__ int fibonacci(int n);
__device__ int choose(int x);
__device__ int from_neighbour(int x);
__device__ int through_array(int index);
__device__ void put(int* out, int index);
#endif

using Function = int (*)(int);

__managed__ int managed = 3;
__device__ int after_counter[4];
__device__ Function table[2] = {twice, fibonacci};
__device__ Function chosen;
__constant__ int primes[4] = {2, 3, 5, 7};
__device__ const int* prime = primes + 2;
__constant__ const int* other_prime = primes + 3;

struct Shape {
  __device__ virtual int Corners() const { return 0; }
};
struct Square : Shape {
  __device__ int Corners() const override { return 4; }
};

struct Large {
  int values[8188];
};

extern "C" {

__global__ void calls(int* out) {
  out[threadIdx.x] = twice(threadIdx.x) + counter + taps[1] + managed;
}
__global__ void nests(int* out) { out[threadIdx.x] = four_times(threadIdx.x); }
__global__ void puts_at(int* out, int shift) { put(out, threadIdx.x + shift); }
__global__ void switches(int* out) { out[threadIdx.x] = choose(threadIdx.x); }
__global__ void recurses(int* out) { out[threadIdx.x] = fibonacci(threadIdx.x + 5); }
__global__ void reads_past(int* out, int index) { out[0] = after_counter[index]; }

__global__ void stores_on_stack(int* out, int index) { out[0] = through_array(index); }
__global__ void writes_constant(int* out, int which) { *(which ? (int*)primes : out) = 1; }

__global__ void loops(int* out, int count) {
  for (int i = 0; i < count; ++i) out[four_times(i) / 4] = i;
}

__global__ void shares(int* out) {
  __shared__ int own[4];
  own[threadIdx.x] = 100 * threadIdx.x;
  const int other = from_neighbour(threadIdx.x);
  out[threadIdx.x] = own[3 - threadIdx.x] + other;
}

__global__ void calls_pointers(int* out) { out[threadIdx.x] = table[threadIdx.x % 2](10); }
__global__ void keeps_pointer(int* out) { chosen = four_times; }
__global__ void calls_kept(int* out) { out[threadIdx.x] = chosen(threadIdx.x); }

__global__ void calls_virtual(int* out) {
  const Shape shape;
  const Square square;
  const Shape* volatile either = threadIdx.x % 2 ? &square : &shape;
  out[threadIdx.x] = either->Corners();
}

// In bounds only if the function's address is little more than a multiple of 2^32.
__global__ void indexes_by_address(int* out) { out[(size_t)twice >> 8 & 0xffffff] = 1; }

__global__ void follows_constants(int* out) { out[threadIdx.x] = 10 * *prime + *other_prime; }

__global__ void prints(int* out) {
  assert(blockDim.x <= 4);
  if (threadIdx.x == 2) printf("twice 2 is %d\n", twice(2));
  out[threadIdx.x] = 1;
}

__global__ void takes_large(int* out, const __grid_constant__ Large large, int last) {
  out[threadIdx.x] = large.values[threadIdx.x] + large.values[8187] + last;
}
}
