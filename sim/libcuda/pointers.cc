#include "sim/libcuda/pointers.h"

#include "sim/libcuda/allocations.h"

namespace doorbell::libcuda {

std::vector<PointerWord> FindPointers(ByteView bytes) {
  std::vector<PointerWord> pointers;
  for (uint32_t at = 0; at + sizeof(uint64_t) <= bytes.size(); at += sizeof(uint64_t)) {
    const auto word = Load<uint64_t>(&bytes[at]);
    if (Allocation* allocation = word == 0 ? nullptr : AllocationNear(word)) {
      pointers.push_back({at, allocation, static_cast<int64_t>(word - allocation->region.base)});
    }
  }
  return pointers;
}

}  // namespace doorbell::libcuda
