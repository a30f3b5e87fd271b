// Kernels that name their file's variables. plan/variables_test.cc makes buffers of those.

__constant__ int gain = 3;
__constant__ int taps[4] = {1, 1, 1, 1};
__constant__ int length = 32;
__constant__ int order[128];
namespace stats {
__device__ int calls;
}
__device__ int table[32];
__device__ int* table_pointer = table;

__global__ void fir(int* y, const int* x) {
  int value = 0;
  for (int k = 0; k < 4; ++k) value += taps[k] * x[threadIdx.x + k];
  y[threadIdx.x] = gain * value;
}

__global__ void prefix(int* y) {
  for (int i = threadIdx.x; i < length; i += 32) y[i] = i;
}

__global__ void scatter(int* y) { y[order[threadIdx.x]] = threadIdx.x; }

__global__ void count() { atomicAdd(&stats::calls, 1); }

__global__ void tabulate(int scale) { table[threadIdx.x] = scale * threadIdx.x; }

__global__ void look_up(int* y, const int* x) { y[threadIdx.x] = x[table[threadIdx.x]]; }

__global__ void rotate(int* y) { y[threadIdx.x] = table[(threadIdx.x + 1) % 32]; }
