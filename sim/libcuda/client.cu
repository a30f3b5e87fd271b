// The kernels of client.cpp.
__constant__ int factor = 3;
__device__ int table[2] = {10, 20};
__device__ int* second = &table[1];

extern "C" __global__ void __launch_bounds__(128) add(int* x, int amount) {
  x[blockIdx.x * blockDim.x + threadIdx.x] += amount;
}

extern "C" __global__ void scale(int* x) { *x = *x * factor + *second; }

extern "C" __global__ void stage(int* x, int far) {
  extern __shared__ int staged[];
  staged[far + threadIdx.x] = x[threadIdx.x];
  __syncthreads();
  x[threadIdx.x] = staged[far + 1 - threadIdx.x];
}
