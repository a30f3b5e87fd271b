#pragma once

#include <vector>

#include "host/cuda/context.h"
#include "program/manifest.h"

namespace doorbell::cuda {

// A cubin, and the build's kernels that it holds.
struct ProvedModule {
  Bytes cubin;
  std::vector<size_t> kernels;
};

// nvcc's own cubin where there is one, since it holds attributes that doorbell does not model.
// Throws Error if that is not what was proved.
std::vector<ProvedModule> ProvedModules(const Build& build);

// Within the context. Returns a function for each of the build's kernels.
std::vector<CUfunction> LoadKernels(const Build& build, const std::vector<ProvedModule>& modules,
                                    Context& context);

}  // namespace doorbell::cuda
