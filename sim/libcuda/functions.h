// What can be asked and set about a kernel, whether through a CUfunction or a CUkernel.
#pragma once

#include <cstddef>

#include "sim/libcuda/modules.h"

namespace doorbell::libcuda {

int GetAttribute(const Function& function, int attribute);
void SetAttribute(Function& function, int attribute, int value);
// `bytes` may be null.
void GetParameter(const Function& function, size_t index, size_t* offset, size_t* bytes);

}  // namespace doorbell::libcuda
