// The calls that allocate and free memory at once, and those that give hints about managed memory.
#include "sim/libcuda/memory.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <set>
#include <vector>

#include "base/bytes.h"
#include "program/placement.h"
#include "sim/core/memory.h"
#include "sim/libcuda/allocations.h"
#include "sim/libcuda/capture.h"
#include "sim/libcuda/driver.h"
#include "sim/libcuda/findings.h"
#include "sim/libcuda/queue.h"
#include "sim/libcuda/streams.h"
#include "sim/libcuda/work.h"

namespace doorbell::libcuda {
namespace {

Allocation& AllocateNow(MemoryKind kind, uint64_t bytes, unsigned flags = 0) {
  CUcontext context = CurrentContext();
  ExpectCapturesAllowCall();
  Allocation& allocation = Allocate(context, kind, bytes, CallName());
  allocation.flags = flags;
  return allocation;
}

CUresult AllocatePinned(const char* symbol, void** result, size_t bytes, unsigned flags) {
  return Call(symbol, Kind::kWork, [&] {
    CurrentContext();
    Expect(result != nullptr && flags <= (CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP |
                                          CU_MEMHOSTALLOC_WRITECOMBINED));
    *result = bytes == 0 ? nullptr
                         : HostPointer(AllocateNow(MemoryKind::kPinned, bytes, flags).region.base);
  });
}

// As a GPU's driver does, it first waits for all of the context's work.
void FreeNow(Allocation& allocation) {
  ExpectCapturesAllowCall();
  allocation.freed_by = CallName();
  WaitForAll(allocation.context);
  // Other contexts may use host-visible memory too.
  if (allocation.IsHostVisible()) WaitForAll(CurrentContext());
  Release(allocation, CallName());
}

// Stream-ordered memory is freed with no wait, so the free comes only after what has retired.
void FreeUnordered(Allocation& allocation) {
  NoteFreeSubmitted(allocation);
  WaitFor(Enqueue({.work = OrderedFree{&allocation, CallName()},
                   .context = allocation.context,
                   .position = {{NewHandle()}},
                   .place = "the host's thread"}));
}

[[noreturn]] void RefuseFree(const Allocation* allocation, const std::string& what) {
  Refute({"freed", fmt::format("{} is given {}", CallName(), what),
          allocation != nullptr ? Describe(*allocation) : ""});
  throw Failure{CUDA_ERROR_INVALID_VALUE};
}

const Allocation& PinnedAt(const void* pointer) {
  const Allocation* allocation = AllocationHolding({AddressOf(pointer), 1});
  Expect(allocation != nullptr && allocation->IsHostVisible());
  return *allocation;
}

// Hints change nothing here, but can be read back. Each holds for its whole allocation.
struct ManagedHints {
  static constexpr int kHost = -1;     // CU_DEVICE_CPU
  static constexpr int kNowhere = -2;  // CU_DEVICE_INVALID

  bool is_read_mostly = false;
  int preferred = kNowhere;
  int last_prefetch = kNowhere;
  std::set<int> accessed_by;
};

ManagedHints& HintsFor(CUdeviceptr address, size_t bytes) {
  static auto& hints = *new std::map<const Allocation*, ManagedHints>;
  const Allocation* allocation = AllocationHolding({address, bytes});
  Expect(bytes != 0 && allocation != nullptr && allocation->IsManaged());
  return hints[allocation];
}

int ProcessorAt(CUmemLocation location) {
  Expect(location.type >= CU_MEM_LOCATION_TYPE_DEVICE &&
         location.type <= CU_MEM_LOCATION_TYPE_HOST_NUMA_CURRENT);
  if (location.type != CU_MEM_LOCATION_TYPE_DEVICE) return ManagedHints::kHost;
  Expect(location.id == 0, CUDA_ERROR_INVALID_DEVICE);
  return 0;
}

void Advise(ManagedHints& hints, int advice, CUmemLocation location) {
  switch (advice) {
    case CU_MEM_ADVISE_SET_READ_MOSTLY:
    case CU_MEM_ADVISE_UNSET_READ_MOSTLY:
      hints.is_read_mostly = advice == CU_MEM_ADVISE_SET_READ_MOSTLY;
      return;
    case CU_MEM_ADVISE_SET_PREFERRED_LOCATION:
      hints.preferred = ProcessorAt(location);
      return;
    case CU_MEM_ADVISE_UNSET_PREFERRED_LOCATION:
      hints.preferred = ManagedHints::kNowhere;
      return;
    case CU_MEM_ADVISE_SET_ACCESSED_BY:
      hints.accessed_by.insert(ProcessorAt(location));
      return;
    case CU_MEM_ADVISE_UNSET_ACCESSED_BY:
      hints.accessed_by.erase(ProcessorAt(location));
      return;
    default:
      throw Failure{CUDA_ERROR_INVALID_VALUE};
  }
}

std::vector<int> HintValues(const ManagedHints& hints, int attribute) {
  switch (attribute) {
    case CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY:
      return {hints.is_read_mostly ? 1 : 0};
    case CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION:
      return {hints.preferred};
    case CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY:
      return {hints.accessed_by.begin(), hints.accessed_by.end()};
    case CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION:
      return {hints.last_prefetch};
    default:
      Unsupported(fmt::format("attribute {} of {}", attribute, CallName()));
  }
}

}  // namespace

Allocation& AllocationToFree(uint64_t address, std::initializer_list<MemoryKind> kinds) {
  Allocation* allocation = AllocationNear(address);
  if (allocation == nullptr) RefuseFree(nullptr, "an address that is in no allocation");
  const std::string name = Describe(*allocation);
  if (address != allocation->region.base) {
    RefuseFree(allocation,
               fmt::format("byte {} of {}, and not its start",
                           static_cast<int64_t>(address - allocation->region.base), name));
  }
  if (std::ranges::count(kinds, allocation->kind) == 0) {
    RefuseFree(allocation, name + ", which is not of a kind that it frees");
  }
  // Whether a graph's memory is allocated shows only when the free runs.
  if (!allocation->freed_by.empty() && !allocation->IsOfGraph()) {
    RefuseFree(allocation,
               fmt::format("{}, which has been freed by {}", name, allocation->freed_by));
  }
  return *allocation;
}

void NoteFreeSubmitted(Allocation& allocation) {
  allocation.is_left_by_graph = false;
  if (!allocation.IsOfGraph()) allocation.freed_by = CallName();
}

extern "C" {

CUresult cuMemAlloc_v2(CUdeviceptr* address, size_t bytes) {
  return Call(__func__, Kind::kWork, [&] {
    CurrentContext();
    Expect(address != nullptr && bytes != 0);
    *address = AllocateNow(MemoryKind::kDevice, bytes).region.base;
  });
}

CUresult cuMemAllocPitch_v2(CUdeviceptr* address, size_t* pitch, size_t width, size_t height,
                            unsigned element_bytes) {
  return Call(__func__, Kind::kWork, [&] {
    constexpr uint64_t kPitchAlignment = 512;
    CurrentContext();
    Expect(address != nullptr && pitch != nullptr && width != 0 && height != 0);
    Expect(element_bytes == 4 || element_bytes == 8 || element_bytes == 16);
    Expect(width <= sim::kMemoryLimit / height, CUDA_ERROR_OUT_OF_MEMORY);
    *pitch = AlignUp(width, kPitchAlignment);
    *address = AllocateNow(MemoryKind::kDevice, *pitch * height).region.base;
  });
}

CUresult cuMemAllocManaged(CUdeviceptr* address, size_t bytes, unsigned flags) {
  return Call(__func__, Kind::kWork, [&] {
    CurrentContext();
    Expect(address != nullptr && bytes != 0);
    Expect(flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST);
    *address = AllocateNow(MemoryKind::kManaged, bytes, flags).region.base;
  });
}

CUresult cuMemFree_v2(CUdeviceptr address) {
  return Call(__func__, Kind::kRelease, [&] {
    CurrentContext();
    if (address == 0) return;
    Allocation& allocation = AllocationToFree(address, {MemoryKind::kDevice, MemoryKind::kManaged});
    allocation.IsStreamOrdered() ? FreeUnordered(allocation) : FreeNow(allocation);
  });
}

CUresult cuMemGetInfo_v2(size_t* free, size_t* total) {
  return Call(__func__, Kind::kWork, [&] {
    CurrentContext();
    if (free != nullptr) *free = sim::kMemoryLimit - AllocatedBytes();
    if (total != nullptr) *total = sim::kMemoryLimit;
  });
}

CUresult cuMemGetAddressRange_v2(CUdeviceptr* base, size_t* bytes, CUdeviceptr address) {
  return Call(__func__, Kind::kWork, [&] {
    CurrentContext();
    const Allocation* found = AllocationHolding({address, 1});
    Expect(found != nullptr, CUDA_ERROR_NOT_FOUND);
    if (base != nullptr) *base = found->region.base;
    if (bytes != nullptr) *bytes = found->region.bytes;
  });
}

CUresult cuMemAllocHost_v2(void** data, size_t bytes) {
  return AllocatePinned(__func__, data, bytes, 0);
}

CUresult cuMemHostAlloc(void** data, size_t bytes, unsigned flags) {
  return AllocatePinned(__func__, data, bytes, flags);
}

CUresult cuMemFreeHost(void* data) {
  return Call(__func__, Kind::kRelease, [&] {
    CurrentContext();
    if (data != nullptr) FreeNow(AllocationToFree(AddressOf(data), {MemoryKind::kPinned}));
  });
}

CUresult cuMemHostRegister_v2(void* data, size_t bytes, unsigned flags) {
  return Call(__func__, Kind::kWork, [&] {
    CUcontext context = CurrentContext();
    const Region region{AddressOf(data), bytes};
    Expect(data != nullptr && bytes != 0 && region.end() > region.base);
    Expect(flags < 2 * CU_MEMHOSTREGISTER_READ_ONLY);
    const Allocation* near = AllocationNear(region.base);
    Expect(near == nullptr || near->kind == MemoryKind::kRegistered);
    Expect(!DeviceMemory().Overlaps(region), CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
    Register(context, region, CallName()).flags = flags;
  });
}

CUresult cuMemHostUnregister(void* data) {
  return Call(__func__, Kind::kRelease, [&] {
    CurrentContext();
    Allocation* allocation = AllocationNear(AddressOf(data));
    Expect(allocation != nullptr && allocation->kind == MemoryKind::kRegistered,
           CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED);
    Expect(allocation->region.base == AddressOf(data));
    FreeNow(*allocation);
  });
}

CUresult cuMemHostGetDevicePointer_v2(CUdeviceptr* address, void* data, unsigned flags) {
  return Call(__func__, Kind::kWork, [&] {
    Expect(flags == 0);
    PinnedAt(data);
    Pointee(address) = AddressOf(data);
  });
}

// With unified addressing, all pinned memory is mapped.
CUresult cuMemHostGetFlags(unsigned* flags, void* data) {
  return Call(__func__, Kind::kWork, [&] {
    const Allocation& allocation = PinnedAt(data);
    Expect(allocation.IsOnHost());
    Pointee(flags) = allocation.flags | CU_MEMHOSTALLOC_DEVICEMAP;
  });
}

CUresult cuMemAdvise_v2(CUdeviceptr address, size_t bytes, int advice, CUmemLocation location) {
  return Call(__func__, Kind::kWork, [&] { Advise(HintsFor(address, bytes), advice, location); });
}

CUresult cuMemPrefetchAsync_v2(CUdeviceptr address, size_t bytes, CUmemLocation location,
                               unsigned flags, CUstream stream) {
  return Call(__func__, Kind::kWork, [&] {
    Expect(flags == 0);
    HintsFor(address, bytes).last_prefetch = ProcessorAt(location);
    Submit(stream, Marker{});
  });
}

CUresult cuMemRangeGetAttribute(void* data, size_t data_bytes, int attribute, CUdeviceptr address,
                                size_t bytes) {
  return Call(__func__, Kind::kWork, [&] {
    Expect(data != nullptr && data_bytes != 0 && data_bytes % sizeof(int) == 0);
    Expect(data_bytes == sizeof(int) || attribute == CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY);
    std::vector<int> values = HintValues(HintsFor(address, bytes), attribute);
    values.resize(data_bytes / sizeof(int), ManagedHints::kNowhere);
    std::memcpy(data, values.data(), data_bytes);
  });
}

// The device has concurrent managed access, so attaching restricts nothing.
CUresult cuStreamAttachMemAsync(CUstream stream, CUdeviceptr address, size_t bytes,
                                unsigned flags) {
  return Call(__func__, Kind::kWork, [&] {
    const Allocation* allocation = AllocationHolding({address, 1});
    Expect(allocation != nullptr && allocation->IsManaged());
    Expect(bytes == 0 || allocation->region == Region{address, bytes});
    Expect(flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST ||
           (flags == CU_MEM_ATTACH_SINGLE && StreamOf(stream).type != StreamType::kLegacy));
    Submit(stream, Marker{});
  });
}

}  // extern "C"
}  // namespace doorbell::libcuda
