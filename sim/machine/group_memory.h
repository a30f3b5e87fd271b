// The memory that a driver gives cooperative groups, for as long as one launch runs. Kernels find
// it through words of bank 0, which are 0 in a build:
//
//   grid.sync()                  counts blocks in a global workspace, and traps if there is none
//   tiled_partition<64>().sync() counts warps in the shared memory that each block has in reserve
#pragma once

#include <optional>

#include "base/bytes.h"
#include "program/placement.h"
#include "sim/machine/grid.h"

namespace doorbell::sim {

class GroupMemory {
 public:
  // Maps the memory, and tells the monitor of it. Throws Fault.
  explicit GroupMemory(const GridRun& run);
  GroupMemory(const GroupMemory&) = delete;
  ~GroupMemory();

  // The same launch, with a bank 0 that says where the memory is.
  const GridRun& run() const { return run_; }

 private:
  void AddReserve();
  void AddWorkspace();
  void SetWords(uint32_t offset, uint32_t first, uint32_t second);

  GridRun run_;
  Bytes bank_;
  std::optional<Region> workspace_;
};

}  // namespace doorbell::sim
