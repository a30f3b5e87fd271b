#pragma once

#include "base/bytes.h"
#include "encoder/cubin/module.h"

namespace doorbell::cubin {

// In the form of ptxas 13.0, without source lines. Kernels that have globals, or bank 3 or 4, must
// have the same, since a cubin holds each once. Throws Error.
Bytes WriteCubin(const Module& module);

}  // namespace doorbell::cubin
