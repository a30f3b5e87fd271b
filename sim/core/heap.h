// The memory that kernels get from malloc. It lasts from launch to launch, and the host cannot
// reach it. No address is given out twice, so a use after free always shows.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "base/bytes.h"
#include "program/placement.h"
#include "sim/core/memory.h"

namespace doorbell::sim {

class Heap {
 public:
  static constexpr Region kAddresses{0x7100'0000'0000, uint64_t{1} << 40};
  static constexpr uint64_t kDefaultLimit = 8 << 20;  // That of cudaLimitMallocHeapSize.

  // The heap of that memory, which is made when it is first asked for.
  static Heap& Of(Memory& memory);

  // Returns 0 if the live allocations would take more than `limit`.
  uint64_t Allocate(uint64_t bytes);
  // Throws Fault unless `address` is 0 or the start of a live allocation.
  void Free(uint64_t address);
  // Null unless all of `bytes` lies in one live allocation.
  uint8_t* Find(Region bytes);
  // Both are for bytes that Find has found. A load may take in a struct's padding, so one written
  // byte is enough.
  void MarkWritten(Region bytes);
  bool HasWrittenByte(Region bytes);

  uint64_t limit = kDefaultLimit;

 private:
  struct Piece {
    Bytes data;
    std::vector<bool> is_written;
  };

  std::vector<bool>::iterator WrittenAt(uint64_t address);

  std::map<uint64_t, Piece> live_;  // By address.
  uint64_t used_ = 0;
  uint64_t next_ = kAddresses.base;
};

}  // namespace doorbell::sim
