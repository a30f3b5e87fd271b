// How many blocks of a kernel fit on one multiprocessor at a time. The figures agree with NVIDIA's
// cuda_occupancy.h. On sm_86, for 256 threads with 40 registers each and 20 KiB of shared memory:
//
//   warps       48 / 8 = 6
//   registers   4 * (16,384 / 1,280) = 48 warps, so 6
//   shared      100 KiB / (20 + 1 reserved) = 4, which is the answer
#pragma once

#include <cstdint>

#include "program/target/image.h"
#include "sim/libcuda/modules.h"

namespace doorbell::libcuda {

// The most threads that one block can have registers for.
uint32_t ThreadsThatRegistersAllow(const Image& image);

// 0 if not even one block fits.
uint32_t ResidentBlocks(const Function& function, uint32_t threads, uint64_t dynamic_shared_bytes);

}  // namespace doorbell::libcuda
