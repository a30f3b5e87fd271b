// The __device__ variables of a build's kernels, which are part of its state.
#pragma once

#include <string>
#include <vector>

#include "program/build/device.h"
#include "program/build/manifest.h"

namespace doorbell::cuda {

// In the order of the kernels, and each once. The compiler's own strings and tables are left out,
// since nothing writes them.
std::vector<DeviceVariable> DeviceVariablesOf(const Build& build);

// What snapshots call one of `variables`: its symbol, or `calls#2` if an earlier file has `calls`.
std::string SnapshotName(const std::vector<DeviceVariable>& variables, size_t index);

}  // namespace doorbell::cuda
