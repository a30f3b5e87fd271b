// What the device says about itself.
#include <fmt/core.h>

#include <cstdint>
#include <cstdio>
#include <map>
#include <string>

#include "program/target/target.h"
#include "sim/core/memory.h"
#include "sim/libcuda/devices.h"
#include "sim/libcuda/driver.h"

namespace doorbell::libcuda {
namespace {

// Programs spin on clock() for a time that they work out from this. That clock counts warp
// instructions, so at a real card's rate they would spin for minutes.
constexpr int kClockKilohertz = 10'000;
constexpr int kCacheBytes = 2 << 20;
constexpr unsigned kPciBus = 1;

// What is not listed is 0: features that it lacks, such as textures, clusters and access to
// pageable memory, and their limits.
std::map<int, int64_t> AttributesOf(const Target& target) {
  return {
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, target.sm / 10},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, target.sm % 10},
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, target.max_threads},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, target.max_block[0]},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, target.max_block[1]},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, target.max_block[2]},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, target.max_grid[0]},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, target.max_grid[1]},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, target.max_grid[2]},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, kDefaultSharedLimit},
      {CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY, 64 << 10},
      {CU_DEVICE_ATTRIBUTE_WARP_SIZE, kWarpSize},
      {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK, target.max_registers_per_block},
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, target.max_sms},
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, target.max_resident_warps * kWarpSize},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR,
       target.max_shared_bytes + target.reserved_shared_bytes},
      {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR, target.max_registers_per_block},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, target.max_shared_bytes},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR, target.max_resident_blocks},
      {CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK, target.reserved_shared_bytes},

      // Nothing here depends on these, but programs divide by them and size their work by them.
      {CU_DEVICE_ATTRIBUTE_CLOCK_RATE, kClockKilohertz},
      {CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, 8'000'000},
      {CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, 384},
      {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, kCacheBytes},
      {CU_DEVICE_ATTRIBUTE_MAX_PERSISTING_L2_CACHE_SIZE, kCacheBytes / 4 * 3},
      {CU_DEVICE_ATTRIBUTE_MAX_ACCESS_POLICY_WINDOW_SIZE, 128 << 20},
      {CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO, 2},
      {CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT, 2},
      {CU_DEVICE_ATTRIBUTE_MAX_PITCH, INT32_MAX},
      {CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT, 512},
      {CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT, 32},
      {CU_DEVICE_ATTRIBUTE_SURFACE_ALIGNMENT, 512},
      {CU_DEVICE_ATTRIBUTE_MEM_SYNC_DOMAIN_COUNT, 1},
      {CU_DEVICE_ATTRIBUTE_PCI_BUS_ID, kPciBus},
      {CU_DEVICE_ATTRIBUTE_NUMA_ID, -1},
      {CU_DEVICE_ATTRIBUTE_HOST_NUMA_ID, -1},

      {CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY, 1},
      {CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM, 1},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_PREEMPTION_SUPPORTED, 1},
      {CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS, 1},
      {CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS, 1},
      {CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH, 1},
      {CU_DEVICE_ATTRIBUTE_GLOBAL_L1_CACHE_SUPPORTED, 1},
      {CU_DEVICE_ATTRIBUTE_GPU_OVERLAP, 1},
      {CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED, 1},
      {CU_DEVICE_ATTRIBUTE_LOCAL_L1_CACHE_SUPPORTED, 1},
      {CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY, 1},
      {CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, 1},
      {CU_DEVICE_ATTRIBUTE_STREAM_PRIORITIES_SUPPORTED, 1},
      {CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING, 1},
  };
}

int AttributeOfDevice(int attribute) {
  constexpr int kAttributeCount = 148;
  Expect(attribute > 0 && attribute < kAttributeCount);
  static auto& values = *new std::map(AttributesOf(*TheDriver().target));  // Never destroyed.
  return static_cast<int>(values[attribute]);
}

void CopyText(const std::string& text, char* to, int capacity) {
  Expect(to != nullptr && capacity > 0);
  to[text.copy(to, capacity - 1)] = 0;
}

}  // namespace

extern "C" {

CUresult cuDeviceGetName(char* name, int capacity, CUdevice device) {
  return Call(__func__, Kind::kQuery, [&] {
    ExpectDevice(device);
    CopyText(fmt::format("doorbell simulator ({})", TheDriver().target->name), name, capacity);
  });
}

CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice device) {
  return Call(__func__, Kind::kQuery, [&] {
    ExpectDevice(device);
    Pointee(uuid) = {};
    CopyText(fmt::format("doorbell {}", TheDriver().target->name), uuid->bytes, sizeof uuid->bytes);
  });
}

CUresult cuDeviceGetPCIBusId(char* id, int capacity, CUdevice device) {
  return Call(__func__, Kind::kQuery, [&] {
    ExpectDevice(device);
    CopyText(fmt::format("0000:{:02x}:00.0", kPciBus), id, capacity);
  });
}

// The id is [domain:]bus:device[.function], in hexadecimal.
CUresult cuDeviceGetByPCIBusId(CUdevice* device, const char* id) {
  return Call(__func__, Kind::kQuery, [&] {
    unsigned domain = 0, bus = 0, slot = 0;
    if (std::sscanf(&Pointee(id), "%x:%x:%x", &domain, &bus, &slot) != 3) {
      domain = 0;
      Expect(std::sscanf(id, "%x:%x", &bus, &slot) == 2);
    }
    Expect(domain == 0 && bus == kPciBus && slot == 0, CUDA_ERROR_INVALID_DEVICE);
    Pointee(device) = 0;
  });
}

CUresult cuDeviceTotalMem_v2(size_t* bytes, CUdevice device) {
  return Call(__func__, Kind::kQuery, [&] {
    ExpectDevice(device);
    Pointee(bytes) = sim::kMemoryLimit;
  });
}

CUresult cuDeviceGetAttribute(int* value, int attribute, CUdevice device) {
  return Call(__func__, Kind::kQuery, [&] {
    ExpectDevice(device);
    Pointee(value) = AttributeOfDevice(attribute);
  });
}

CUresult cuDeviceComputeCapability(int* major, int* minor, CUdevice device) {
  return Call(__func__, Kind::kQuery, [&] {
    ExpectDevice(device);
    Pointee(major) = AttributeOfDevice(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
    Pointee(minor) = AttributeOfDevice(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  });
}

// No device is its own peer, and there is no other.
CUresult cuDeviceCanAccessPeer(int* can_access, CUdevice device, CUdevice peer) {
  return Call(__func__, Kind::kQuery, [&] {
    ExpectDevice(device);
    ExpectDevice(peer);
    Pointee(can_access) = 0;
  });
}

CUresult cuDeviceGetP2PAttribute(int* /*value*/, int /*attribute*/, CUdevice /*from*/,
                                 CUdevice /*to*/) {
  return Call(__func__, Kind::kQuery, [] { throw Failure{CUDA_ERROR_INVALID_DEVICE}; });
}

CUresult cuCtxGetStreamPriorityRange(int* least, int* greatest) {
  return Call(__func__, Kind::kQuery, [&] {
    CurrentContext();
    if (least != nullptr) *least = kLeastPriority;
    if (greatest != nullptr) *greatest = kGreatestPriority;
  });
}

}  // extern "C"
}  // namespace doorbell::libcuda
