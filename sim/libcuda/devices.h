// The one device. It has the limits of the largest chip of its architecture.
#pragma once

#include "sim/libcuda/call.h"

namespace doorbell::libcuda {

// Of a stream. A lower number is more urgent, which changes nothing here.
inline constexpr int kLeastPriority = 0;
inline constexpr int kGreatestPriority = -5;

inline void ExpectDevice(CUdevice device) { Expect(device == 0, CUDA_ERROR_INVALID_DEVICE); }

}  // namespace doorbell::libcuda
