#pragma once

#include "base/bytes.h"
#include "encoder/cubin/module.h"

namespace doorbell::cubin {

inline constexpr uint64_t kCubinLimit = uint64_t{256} << 20;

// Reads what nvcc 12 or 13 wrote. It leaves each Image::cubin empty, since a file may hold hundreds
// of kernels. Throws Error, which says what is wrong with the file but does not name it.
Module ReadCubin(ByteView bytes);

}  // namespace doorbell::cubin
