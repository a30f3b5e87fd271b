#pragma once

#include <vector>

#include "host/cuda/api.h"
#include "host/cuda/context.h"
#include "host/cuda/proved_modules.h"
#include "program/build/manifest.h"

namespace doorbell::cuda {

// Both lists are indexed by the build's kernels.
struct KernelHandles {
  std::vector<CUfunction> functions;
  std::vector<CUmodule> modules;
};

// The context must be current. Throws DriverError, with the cause, if the driver is too old for a
// cubin or the GPU too small for a stack.
KernelHandles LoadKernels(const Build& build, const std::vector<ProvedModule>& modules,
                          Context& context);

}  // namespace doorbell::cuda
