// Copies. Each shape is a case of cudaMemcpy3DParms, which is also what a graph's node holds:
//
//   cudaMemcpyToSymbol(table, data, 8, 4)    one row of 8 bytes, from `data` to 4 bytes into table
//
// These functions are for the body of a call.
#pragma once

#include <cstddef>

#include "sim/libcuda/api.h"
#include "sim/libcudart/types.h"

namespace doorbell::libcudart {

// `kind` is a direction, such as cudaMemcpyHostToDevice. `symbol` is a variable's host twin.
cudaMemcpy3DParms LinearCopy(void* to, const void* from, size_t bytes, int kind);
cudaMemcpy3DParms CopyToSymbol(const void* symbol, const void* from, size_t bytes, size_t offset,
                               int kind);
cudaMemcpy3DParms CopyFromSymbol(void* to, const void* symbol, size_t bytes, size_t offset,
                                 int kind);

CUDA_MEMCPY3D DriverCopyOf(const cudaMemcpy3DParms& copy);
cudaMemcpy3DParms RuntimeCopyOf(const CUDA_MEMCPY3D& copy);

}  // namespace doorbell::libcudart
