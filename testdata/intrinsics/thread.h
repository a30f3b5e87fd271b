// What the kernels and their judges share: where a thread's arguments and results lie.
//
// Both are tables with a row for each argument or result, and a slot in it for each thread.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdint>
#include <cstring>

constexpr unsigned kThreads = 4096;  // These two are repeated in case.py.
constexpr unsigned kBlock = 64;

// Room for a value of any type.
struct alignas(16) Slot {
  unsigned char bytes[16];
};

struct Thread {
  const Slot* in;
  Slot* out;
  unsigned index;

  // `part` counts values of type T within the slot.
  template <typename T>
  __host__ __device__ const T& Argument(int row, int part = 0) const {
    return reinterpret_cast<const T*>(&in[row * kThreads + index])[part];
  }
  template <typename T>
  __host__ __device__ T& Result(int row, int part = 0) const {
    return reinterpret_cast<T*>(&out[row * kThreads + index])[part];
  }
  __host__ __device__ Thread Other(unsigned other) const { return {in, out, other}; }
};

template <typename T>
__host__ __device__ T FromBits(uint64_t bits) {
  T value;
  memcpy(static_cast<void*>(&value), &bits, sizeof value);
  return value;
}

template <typename T>
__host__ __device__ uint64_t BitsOf(const T& value) {
  uint64_t bits = 0;
  memcpy(&bits, &value, sizeof value);
  return bits;
}

enum class Shuffle { kIndex, kUp, kDown, kXor };

// The lane that a shuffle reads, as the CUDA C++ Programming Guide describes it.
__host__ __device__ inline int SourceLane(Shuffle shuffle, int lane, int operand, int width) {
  const int first = lane & -width;
  if (shuffle == Shuffle::kIndex) return first + (operand & (width - 1));
  if (shuffle == Shuffle::kUp) return lane - operand >= first ? lane - operand : lane;
  const int source = shuffle == Shuffle::kDown ? lane + operand : lane ^ operand;
  return source < first + width ? source : lane;
}
