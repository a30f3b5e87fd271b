extern "C" __global__ void clear(char* x, long long n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] = 0;
}

extern "C" __global__ void clear_wide(char* x, long long n) {
  long long i = (long long)blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] = 0;
}

extern "C" __global__ void append(float* cache, const float* row, int length) {
  cache[length * blockDim.x + threadIdx.x] = row[threadIdx.x];
}

extern "C" __global__ void add(float* y, const float* x, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += x[i];
}

extern "C" __global__ void copy4(float4* y, const float4* x) { y[threadIdx.x] = x[threadIdx.x]; }

template <bool kWaits>
__device__ void Reverse(float* x) {
  __shared__ float tile[128];
  tile[threadIdx.x] = x[threadIdx.x];
  if (kWaits) __syncthreads();
  x[threadIdx.x] = tile[127 - threadIdx.x];
}

extern "C" __global__ void reverse(float* x) { Reverse<false>(x); }
extern "C" __global__ void reverse_synced(float* x) { Reverse<true>(x); }
