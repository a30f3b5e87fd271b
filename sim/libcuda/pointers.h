// Finds the pointers among a launch's parameters. A cubin gives no types, so a pointer is any
// aligned 8-byte word whose value lies in or near an allocation.
#pragma once

#include <cstdint>
#include <vector>

#include "base/bytes.h"

namespace doorbell::libcuda {

struct Allocation;

struct PointerWord {
  uint32_t position = 0;             // In bytes, among those that were searched.
  Allocation* allocation = nullptr;  // It may have been freed.
  int64_t offset = 0;                // It may lie outside the allocation, as `p - 1` does.
};

std::vector<PointerWord> FindPointers(ByteView bytes);

}  // namespace doorbell::libcuda
