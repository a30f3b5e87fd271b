// Kernels that write part of shared memory and read it back.

// The count of each trip is loaded anew, and with `is_ahead` the reads go by the next trip's.
extern "C" __global__ void counted(float* y, const int* counts, int trips, int is_ahead) {
  __shared__ float held[256];
  float sum = 0;
#pragma unroll 1
  for (int trip = 0; trip < trips; ++trip) {
    const int count = counts[trip];
#pragma unroll 1
    for (int i = threadIdx.x; i < count; i += 64) held[i] = i;
    __syncthreads();
    const int read = is_ahead ? counts[trip + 1] : count;
#pragma unroll 1
    for (int i = threadIdx.x; i < read; i += 64) sum += held[read - 1 - i];
    __syncthreads();
  }
  y[threadIdx.x] = sum;
}

// Each trip fills the stage that lies `ahead` of the one that it reads.
extern "C" __global__ void ring(float* y, const float* x, int trips, int ahead) {
  __shared__ float stages[3][64];
  stages[0][threadIdx.x] = x[threadIdx.x];
  stages[1][threadIdx.x] = x[64 + threadIdx.x];
  float sum = 0;
#pragma unroll 1
  for (int trip = 0; trip < trips; ++trip) {
    __syncthreads();
    if (trip + 2 < trips) stages[(trip + ahead) % 3][threadIdx.x] = x[trip + threadIdx.x];
    __syncthreads();
    sum += stages[trip % 3][63 - threadIdx.x];
  }
  y[threadIdx.x] = sum;
}

// The compiler loads `held[64]` ahead of the loop, whether or not any trip uses it.
extern "C" __global__ void hoisted(float* y, const float* __restrict__ x, int n, int first) {
  __shared__ float held[65];
  held[threadIdx.x] = x[threadIdx.x];
  __syncthreads();
  const float extra = held[64];
  float sum = held[63 - threadIdx.x];
#pragma unroll 1
  for (int i = 0; i < n; ++i) {
    sum += x[i];
    if (first < 64) y[64 + i * 64 + threadIdx.x] = extra;
  }
  y[threadIdx.x] = sum;
}
