#pragma once

#include <vector>

#include "host/cuda/context.h"
#include "host/cuda/proved_modules.h"
#include "program/manifest.h"

namespace doorbell::cuda {

// Within the context. Returns a function for each of the build's kernels.
std::vector<CUfunction> LoadKernels(const Build& build, const std::vector<ProvedModule>& modules,
                                    Context& context);

}  // namespace doorbell::cuda
