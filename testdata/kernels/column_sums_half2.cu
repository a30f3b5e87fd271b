// Adds each row of pairs of halves into one row, by atomics; one block per row.
#include <cuda_fp16.h>
extern "C" __global__ void column_sums_half2(const __half2* x, __half2* sums, int pairs) {
  if (threadIdx.x < pairs) atomicAdd(&sums[threadIdx.x], x[blockIdx.x * pairs + threadIdx.x]);
}
