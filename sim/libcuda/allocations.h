// All the memory that a program has asked the driver for, live or freed.
//
// Each allocation has a slot of addresses that is never used again, with nothing mapped in its
// margins. So after `cudaMalloc(&p, 4096)`, both `p - 1` and `p + 5000` still lead to it, and they
// do so after `cudaFree(p)` too:
//
//     | margin | allocation 1 | margin | margin | allocation 2, freed | margin | ...
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "host/cuda/api.h"
#include "program/placement.h"
#include "sim/core/memory.h"
#include "sim/core/written.h"
#include "sim/libcuda/api.h"

namespace doorbell::libcuda {

enum class MemoryKind {
  kDevice,
  kModule,  // A module's variables.
  // The host can follow a pointer to the rest, and a kernel can follow the same pointer.
  kManaged,
  kManagedModule,  // The variables of a module that has a __managed__ one.
  kPinned,
  kRegistered,  // The program's own memory. It has no margins, and its addresses may come again.
};

// How much of a pool is in use. A pool keeps what is freed until it is trimmed.
struct PoolUsage {
  uint64_t used = 0;
  uint64_t most_used = 0;
  uint64_t reserved = 0;
  uint64_t most_reserved = 0;
};

struct Allocation {
  bool IsHostVisible() const { return kind >= MemoryKind::kManaged; }
  bool IsManaged() const { return IsHostVisible() && !IsOnHost(); }
  bool IsOnHost() const { return kind >= MemoryKind::kPinned; }
  bool IsStreamOrdered() const { return pool_usage != nullptr; }
  bool IsOfGraph() const { return IsStreamOrdered() && pool == nullptr; }

  uint64_t number = 0;  // From 1, in the order of the program's calls. Module data has none.
  Region region;
  MemoryKind kind = MemoryKind::kDevice;
  std::string origin;  // The call that made it, such as "cudaMalloc".
  cuda::CUcontext context = nullptr;
  unsigned flags = 0;                   // As given to that call.
  bool has_synchronous_copies = false;  // CU_POINTER_ATTRIBUTE_SYNC_MEMOPS
  // Stream-ordered memory has a pool. That of a graph's node has no handle.
  PoolUsage* pool_usage = nullptr;
  cuda::CUmemoryPool pool = nullptr;
  // A launch of a graph that allocates it has been submitted, and no free since.
  bool is_left_by_graph = false;

  // A stream-ordered free sets `freed_by` when it is submitted, and `is_freed` when it runs.
  bool is_freed = false;
  std::string freed_by;

  // By offset. It covers the allocation unless `is_all_written`, and then it means nothing.
  sim::Written written;
  bool is_all_written = false;
  // Goes up whenever a copy, a set or a launch may have changed the contents. Stores by the host
  // itself are not counted.
  uint64_t version = 0;
};

// The live allocations, for the simulator.
sim::Memory& DeviceMemory();

// The allocation in whose slot `address` lies, or null if it is no device pointer. The result stays
// valid for ever.
Allocation* AllocationNear(uint64_t address);
// The live allocation that has all of `region`, or null.
Allocation* AllocationHolding(Region region);
// Oldest first.
std::vector<Allocation*> LiveAllocations();
// Such as "allocation 3 (4096 bytes from cudaMalloc)".
std::string Describe(const Allocation& allocation);

// Device memory starts poisoned and unwritten. The other kinds count as written, and start as
// zeros.
Allocation& Allocate(cuda::CUcontext context, MemoryKind kind, uint64_t bytes,
                     std::string_view origin);
// Makes the program's own memory visible to kernels.
Allocation& Register(cuda::CUcontext context, Region region, std::string_view origin);
// The two halves of Allocate, for stream-ordered memory: addresses, which count as freed, and then
// bytes behind them. A graph's allocation gets new bytes at each launch.
Allocation& Reserve(cuda::CUcontext context, MemoryKind kind, uint64_t bytes,
                    std::string_view origin);
void Commit(Allocation& allocation);
// Takes effect at once, so the caller first waits for the work that may use the memory.
void Release(Allocation& allocation, std::string_view freed_by);

// The bytes of live device and managed memory.
uint64_t AllocatedBytes();
bool HasHostVisibleMemory();

// An address as the host follows it.
inline uint8_t* HostPointer(uint64_t address) {
  return reinterpret_cast<uint8_t*>(address);  // NOLINT(performance-no-int-to-ptr)
}
inline uint64_t AddressOf(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }

inline constexpr uint64_t kHostPageBytes = 4096;

}  // namespace doorbell::libcuda
