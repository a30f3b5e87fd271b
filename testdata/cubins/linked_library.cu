// What linked.cu calls.
__device__ int counter = 7;
__constant__ int taps[4] = {10, 20, 30, 40};

__noinline__ __device__ int twice(int x) { return 2 * x; }
__noinline__ __device__ int four_times(int x) { return twice(twice(x)); }
__device__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
__device__ void put(int* out, int index) { out[index] = index; }

// By a jump table.
__device__ int choose(int x) {
  int result;
  asm volatile(
      "{ table: .branchtargets A, B, C, D; brx.idx %1, table;\n"
      "A: mov.u32 %0, 11; bra END; B: mov.u32 %0, 22; bra END;\n"
      "C: mov.u32 %0, 33; bra END; D: mov.u32 %0, 44; END: }"
      : "=r"(result)
      : "r"(x & 3));
  return result;
}

__device__ int from_neighbour(int x) {
  __shared__ int values[4];
  values[threadIdx.x] = x;
  __syncthreads();
  return values[(threadIdx.x + 1) % 4];
}

// Its return address is saved on the stack, just after the array.
__noinline__ __device__ int through_array(int index) {
  volatile int values[4] = {1, 2, 3, 4};
  values[index] = 9;
  return twice(values[1]) + 1;
}
