// Launches, and what can be asked and set about a kernel.
#pragma once

#include "sim/libcuda/api.h"
#include "sim/libcudart/types.h"

namespace doorbell::libcudart {

// For the body of a call. Fails as a launch does if `func` is no kernel.
CUDA_KERNEL_NODE_PARAMS_v2 DriverLaunchOf(const cudaKernelNodeParams& launch);

// Check, for a driver call that was given that launch. The runtime has an error of its own for a
// grid or a block that no kernel could have.
void CheckLaunch(CUresult result, const cudaKernelNodeParams& launch);

}  // namespace doorbell::libcudart
