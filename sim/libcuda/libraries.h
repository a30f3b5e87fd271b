// A library is code that belongs to no context, and a CUkernel is one of its kernels. A context
// gets a module of the library when it first needs one, and again after it has been reset.
#pragma once

#include "sim/libcuda/call.h"
#include "sim/libcuda/modules.h"

namespace doorbell::libcuda {

// Most calls that take a CUfunction also take a CUkernel, which stands for its function in the
// current context. Any other handle is returned as it is.
CUfunction AsFunction(CUfunction function_or_kernel);
Function& FunctionAt(CUfunction function_or_kernel);

}  // namespace doorbell::libcuda
