// The cubins that a driver is given for a build.
#pragma once

#include <vector>

#include "base/bytes.h"
#include "program/build/manifest.h"

namespace doorbell::cuda {

// A cubin, and the build's kernels that it holds.
struct ProvedModule {
  Bytes cubin;
  std::vector<size_t> kernels;
};

// Uses nvcc's own cubin where there is one, since it holds attributes that doorbell does not model.
// Throws Error if that is not what was proved.
std::vector<ProvedModule> ProvedModules(const Build& build);

}  // namespace doorbell::cuda
