// The index in 0..size that is nearest to i.
#pragma once
static __device__ __forceinline__ int clamp_index(int i, int size) {
  return min(max(i, 0), size - 1);
}
