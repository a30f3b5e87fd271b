#include "sim/libcuda/pools.h"

#include <algorithm>
#include <deque>
#include <map>

#include "sim/libcuda/driver.h"
#include "sim/libcuda/findings.h"
#include "sim/libcuda/memory.h"
#include "sim/libcuda/operation.h"
#include "sim/libcuda/queue.h"
#include "sim/libcuda/streams.h"
#include "sim/libcuda/work.h"

namespace doorbell::libcuda {
namespace {

// Past this, frees run without waiting for the host, so that a loop does not exhaust the memory.
constexpr uint64_t kMostBytesBeforeEarlyFree = 256 << 20;

struct Pool {
  // Never destroyed, since allocations may outlive their pool.
  PoolUsage* usage = nullptr;
  uint64_t most_bytes = 0;  // 0 for no limit.
  uint64_t release_threshold = 0;
  std::map<int, int> reuse_policies = {{CU_MEMPOOL_ATTR_REUSE_FOLLOW_EVENT_DEPENDENCIES, 1},
                                       {CU_MEMPOOL_ATTR_REUSE_ALLOW_OPPORTUNISTIC, 1},
                                       {CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES, 1}};
};

struct DevicePools {
  CUmemoryPool Add(uint64_t most_bytes) { return table.Add({&usages.emplace_back(), most_bytes}); }

  Table<CUmemoryPool, Pool, CUDA_ERROR_INVALID_VALUE> table;
  std::deque<PoolUsage> usages;
  CUmemoryPool default_pool = Add(0);
  CUmemoryPool current = default_pool;
  PoolUsage of_graphs;
};

DevicePools& Pools() {
  static auto& pools = *new DevicePools;
  return pools;
}

void ExpectTheDevice(CUdevice device) { Expect(device == 0, CUDA_ERROR_INVALID_DEVICE); }

void ExpectDeviceLocation(const CUmemLocation& location) {
  Expect(location.type == CU_MEM_LOCATION_TYPE_DEVICE);
  ExpectTheDevice(location.id);
}

void AllocateInStream(CUdeviceptr* address, size_t bytes, CUmemoryPool handle, CUstream stream) {
  const Pool& pool = Pools().table.At(handle);
  const bool is_captured = StreamOf(stream).capture != nullptr;
  Pointee(address) = 0;
  if (bytes == 0) return;
  if (is_captured) {
    Allocation& allocation = ReserveForGraph(bytes);
    Submit(stream, OrderedAllocation{&allocation});
    *address = allocation.region.base;
    return;
  }
  Expect(pool.most_bytes == 0 || bytes <= pool.most_bytes - pool.usage->used,
         CUDA_ERROR_OUT_OF_MEMORY);
  Allocation& allocation = Reserve(CurrentContext(), MemoryKind::kDevice, bytes, CallName());
  allocation.pool = handle;
  allocation.pool_usage = pool.usage;
  Commit(allocation);
  Submit(stream, OrderedAllocation{&allocation});
  *address = allocation.region.base;
}

uint64_t& CounterOf(Pool& pool, int attribute) {
  switch (attribute) {
    case CU_MEMPOOL_ATTR_RELEASE_THRESHOLD:
      return pool.release_threshold;
    case CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT:
      return pool.usage->reserved;
    case CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH:
      return pool.usage->most_reserved;
    case CU_MEMPOOL_ATTR_USED_MEM_CURRENT:
      return pool.usage->used;
    case CU_MEMPOOL_ATTR_USED_MEM_HIGH:
      return pool.usage->most_used;
    default:
      throw Failure{CUDA_ERROR_INVALID_VALUE};
  }
}

// A high mark can only be reset.
void ResetMark(PoolUsage& usage, bool is_of_used, const void* value) {
  Expect(Pointee(static_cast<const uint64_t*>(value)) == 0);
  if (is_of_used) {
    usage.most_used = usage.used;
  } else {
    usage.most_reserved = usage.reserved;
  }
}

void Trim(PoolUsage& usage, uint64_t bytes_to_keep) {
  usage.reserved = std::max(usage.used, std::min(usage.reserved, bytes_to_keep));
}

}  // namespace

Allocation& ReserveForGraph(uint64_t bytes) {
  Allocation& allocation = Reserve(CurrentContext(), MemoryKind::kDevice, bytes, CallName());
  allocation.pool_usage = &Pools().of_graphs;
  allocation.freed_by = "nothing, but its graph has not allocated it yet";
  return allocation;
}

void ExpectDevicePool(const CUmemPoolProps& properties) {
  if (properties.allocType != CU_MEM_ALLOCATION_TYPE_PINNED && properties.allocType != 0) {
    Unsupported("a pool of managed memory");
  }
  if (properties.location.type > CU_MEM_LOCATION_TYPE_DEVICE) Unsupported("a pool of host memory");
  Expect(properties.allocType == CU_MEM_ALLOCATION_TYPE_PINNED);
  ExpectDeviceLocation(properties.location);
}

extern "C" {

CUresult cuMemAllocAsync(CUdeviceptr* address, size_t bytes, CUstream stream) {
  return Call(__func__, Kind::kWork,
              [&] { AllocateInStream(address, bytes, Pools().current, stream); });
}

CUresult cuMemAllocFromPoolAsync(CUdeviceptr* address, size_t bytes, CUmemoryPool pool,
                                 CUstream stream) {
  return Call(__func__, Kind::kWork, [&] { AllocateInStream(address, bytes, pool, stream); });
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream) {
  return Call(__func__, Kind::kRelease, [&] {
    const bool is_captured = StreamOf(stream).capture != nullptr;
    if (address == 0) return;
    Allocation& allocation = AllocationToFree(address, {MemoryKind::kDevice});
    Expect(!is_captured || allocation.IsOfGraph());
    const OperationPtr operation = Submit(stream, OrderedFree{&allocation, CallName()});
    if (is_captured) return;
    NoteFreeSubmitted(allocation);
    const bool is_limited = Pools().table.contains(allocation.pool) &&
                            Pools().table.At(allocation.pool).most_bytes != 0;
    if (!operation->is_held && (is_limited || AllocatedBytes() > kMostBytesBeforeEarlyFree)) {
      RunEarly(operation);
    }
  });
}

CUresult cuMemPoolCreate(CUmemoryPool* pool, const CUmemPoolProps* properties) {
  return Call(__func__, Kind::kWork, [&] {
    Expect(pool != nullptr);
    ExpectDevicePool(Pointee(properties));
    *pool = Pools().Add(properties->maxSize);
  });
}

CUresult cuMemPoolDestroy(CUmemoryPool pool) {
  return Call(__func__, Kind::kRelease, [&] {
    DevicePools& pools = Pools();
    Expect(pool != pools.default_pool);
    pools.table.Remove(pool);
    if (pools.current == pool) pools.current = pools.default_pool;
  });
}

CUresult cuDeviceGetDefaultMemPool(CUmemoryPool* pool, CUdevice device) {
  return Call(__func__, Kind::kQuery, [&] {
    ExpectTheDevice(device);
    Pointee(pool) = Pools().default_pool;
  });
}

CUresult cuDeviceGetMemPool(CUmemoryPool* pool, CUdevice device) {
  return Call(__func__, Kind::kQuery, [&] {
    ExpectTheDevice(device);
    Pointee(pool) = Pools().current;
  });
}

CUresult cuDeviceSetMemPool(CUdevice device, CUmemoryPool pool) {
  return Call(__func__, Kind::kWork, [&] {
    ExpectTheDevice(device);
    Pools().table.At(pool);
    Pools().current = pool;
  });
}

CUresult cuMemPoolGetAccess(int* flags, CUmemoryPool pool, CUmemLocation* location) {
  return Call(__func__, Kind::kQuery, [&] {
    Pools().table.At(pool);
    ExpectDeviceLocation(Pointee(location));
    Pointee(flags) = CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
  });
}

// A device cannot lose access to its own pool.
CUresult cuMemPoolSetAccess(CUmemoryPool pool, const CUmemAccessDesc* accesses, size_t count) {
  return Call(__func__, Kind::kWork, [&] {
    Pools().table.At(pool);
    Expect(accesses != nullptr || count == 0);
    for (size_t i = 0; i < count; ++i) {
      ExpectDeviceLocation(accesses[i].location);
      Expect(accesses[i].flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
    }
  });
}

CUresult cuMemPoolGetAttribute(CUmemoryPool handle, int attribute, void* value) {
  return Call(__func__, Kind::kQuery, [&] {
    Pool& pool = Pools().table.At(handle);
    if (pool.reuse_policies.contains(attribute)) {
      Pointee(static_cast<int*>(value)) = pool.reuse_policies[attribute];
    } else {
      Pointee(static_cast<uint64_t*>(value)) = CounterOf(pool, attribute);
    }
  });
}

CUresult cuMemPoolSetAttribute(CUmemoryPool handle, int attribute, void* value) {
  return Call(__func__, Kind::kWork, [&] {
    Pool& pool = Pools().table.At(handle);
    if (pool.reuse_policies.contains(attribute)) {
      pool.reuse_policies[attribute] = Pointee(static_cast<int*>(value));
    } else if (attribute == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD) {
      pool.release_threshold = Pointee(static_cast<uint64_t*>(value));
    } else {
      const bool is_of_used = attribute == CU_MEMPOOL_ATTR_USED_MEM_HIGH;
      Expect(is_of_used || attribute == CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH);
      ResetMark(*pool.usage, is_of_used, value);
    }
  });
}

CUresult cuMemPoolTrimTo(CUmemoryPool pool, size_t bytes_to_keep) {
  return Call(__func__, Kind::kWork, [&] { Trim(*Pools().table.At(pool).usage, bytes_to_keep); });
}

CUresult cuDeviceGetGraphMemAttribute(CUdevice device, int attribute, void* value) {
  return Call(__func__, Kind::kQuery, [&] {
    ExpectTheDevice(device);
    const PoolUsage& usage = Pools().of_graphs;
    const std::map<int, uint64_t> values = {
        {CU_GRAPH_MEM_ATTR_USED_MEM_CURRENT, usage.used},
        {CU_GRAPH_MEM_ATTR_USED_MEM_HIGH, usage.most_used},
        {CU_GRAPH_MEM_ATTR_RESERVED_MEM_CURRENT, usage.reserved},
        {CU_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH, usage.most_reserved}};
    Expect(values.contains(attribute));
    Pointee(static_cast<uint64_t*>(value)) = values.at(attribute);
  });
}

CUresult cuDeviceSetGraphMemAttribute(CUdevice device, int attribute, void* value) {
  return Call(__func__, Kind::kWork, [&] {
    ExpectTheDevice(device);
    const bool is_of_used = attribute == CU_GRAPH_MEM_ATTR_USED_MEM_HIGH;
    Expect(is_of_used || attribute == CU_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH);
    ResetMark(Pools().of_graphs, is_of_used, value);
  });
}

CUresult cuDeviceGraphMemTrim(CUdevice device) {
  return Call(__func__, Kind::kWork, [&] {
    ExpectTheDevice(device);
    Trim(Pools().of_graphs, 0);
  });
}

}  // extern "C"
}  // namespace doorbell::libcuda
