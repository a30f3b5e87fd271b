// cp.async, with padding and within a warp.
#include <cuda_pipeline.h>

template <typename Size>
__device__ void Pad(const float* x, float* y, int pitch, Size copy) {
  __shared__ float4 stage[32];
  copy((unsigned)__cvta_generic_to_shared(stage + threadIdx.x), x + threadIdx.x * pitch);
  asm volatile("cp.async.wait_all;" ::: "memory");
  reinterpret_cast<float4*>(y)[threadIdx.x] = stage[threadIdx.x];
}
extern "C" __global__ void pad_to_width(const float* x, float* y, int pitch, int width) {
  Pad(x, y, pitch, [=](unsigned to, const float* from) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(from), "r"(4 * width));
  });
}
extern "C" __global__ void pad_three(const float* x, float* y, int pitch) {
  Pad(x, y, pitch, [](unsigned to, const float* from) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, 12;" ::"r"(to), "l"(from));
  });
}

// Each trip reads a neighbour's copy, and then overwrites it.
template <bool kSyncsAfterWait, bool kSyncsAfterRead>
__device__ void Exchange(const int* x, int* y, int partner, int trips) {
  __shared__ int box[64];
  int sum = 0;
#pragma unroll 1
  for (int i = 0; i < trips; ++i) {
    __pipeline_memcpy_async(box + threadIdx.x, x + 64 * i + threadIdx.x, 4);
    __pipeline_commit();
    if (!kSyncsAfterWait) __syncwarp();
    __pipeline_wait_prior(0);
    if (kSyncsAfterWait) __syncwarp();
    sum += box[threadIdx.x ^ partner];
    if (kSyncsAfterRead) __syncwarp();
  }
  y[threadIdx.x] = sum;
}
extern "C" __global__ void exchange(const int* x, int* y, int partner, int trips) {
  Exchange<true, true>(x, y, partner, trips);
}
extern "C" __global__ void exchange_early_sync(const int* x, int* y, int partner, int trips) {
  Exchange<false, true>(x, y, partner, trips);
}
extern "C" __global__ void exchange_no_second_sync(const int* x, int* y, int partner, int trips) {
  Exchange<true, false>(x, y, partner, trips);
}
