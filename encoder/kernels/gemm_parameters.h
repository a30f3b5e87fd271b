#pragma once

#include <cstdint>

namespace doorbell::kernels {

// How the parameter blocks of gemm_any and the tiled kernels start.
enum GemmPosition : uint32_t {
  kC = 0,
  kA = 8,
  kB = 16,
  kM = 24,
  kN = 28,
  kK = 32,
  kAfterSizes = 36
};

}  // namespace doorbell::kernels
