// The kernels and variables of the program. nvcc gives each a twin in host code, whose address the
// program uses to name it, and registers the pairs from a static constructor:
//
//   __global__ void scale(float*);    binary = __cudaRegisterFatBinary(&fatbin);
//   __constant__ float factor;        __cudaRegisterFunction(binary, &scale, "_Z5scalePf");
//                                     __cudaRegisterVar(binary, &factor, "factor");
//
// The driver sees a fatbin only when something in it is first used, so code that is never run costs
// nothing, and need not be supported. These functions are for the body of a call.
#pragma once

#include <cstddef>
#include <optional>

#include "sim/libcuda/api.h"
#include "sim/libcudart/types.h"

namespace doorbell::libcudart {

// The kernel in the current context, given its host twin, a CUkernel or a CUfunction.
std::optional<CUfunction> FindFunction(const void* kernel);
// The same, or else it fails with cudaErrorInvalidDeviceFunction.
CUfunction RequireFunction(const void* kernel);
// The reverse. For a function that has no host twin, it is the handle itself.
const void* HostTwinOf(CUfunction function);

struct DeviceVariable {
  CUdeviceptr address = 0;
  size_t bytes = 0;
};

// The variable in the current context, given its host twin.
std::optional<DeviceVariable> FindVariable(const void* twin);

// Host code reaches a __managed__ variable through a pointer, which a reset leaves dangling.
void ReloadManagedVariables();

}  // namespace doorbell::libcudart
