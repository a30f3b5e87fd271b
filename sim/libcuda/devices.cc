// Initialisation, the one device, and its contexts.
#include <algorithm>

#include "program/target/target.h"
#include "sim/core/memory.h"
#include "sim/libcuda/driver.h"
#include "sim/libcuda/launch.h"

namespace doorbell::libcuda {
namespace {

void ExpectDevice(CUdevice device) { Expect(device == 0, CUDA_ERROR_INVALID_DEVICE); }

// The rest are 0: features that it lacks, and figures that mean nothing here.
int AttributeOf(const Target& target, int attribute) {
  constexpr int kAttributeCount = 148;
  Expect(attribute > 0 && attribute < kAttributeCount);
  std::map<int, uint32_t> values = {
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
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, target.sm / 10},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, target.sm % 10},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR,
       target.max_shared_bytes + target.reserved_shared_bytes},
      {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR, target.max_registers_per_block},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, target.max_shared_bytes},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR, target.max_resident_blocks},
      {CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK, target.reserved_shared_bytes},
  };
  return static_cast<int>(values[attribute]);
}

CUresult CreateContext(const char* symbol, CUcontext* context, unsigned flags, CUdevice device) {
  return Call(symbol, Kind::kWork, [&] {
    ExpectDevice(device);
    Expect(context != nullptr && flags <= 0xff);
    ContextStack().push_back(*context = TheDriver().contexts.Add({}));
  });
}

void Destroy(CUcontext context) {
  Sweep(context);
  TheDriver().contexts.At(context).alive = false;
}

// The current one, if none is given.
Context& Given(CUcontext context) {
  Context& found = TheDriver().contexts.At(context == nullptr ? CurrentContext() : context);
  Expect(found.alive, CUDA_ERROR_CONTEXT_IS_DESTROYED);
  return found;
}

CUresult GetDevice(const char* symbol, CUdevice* device, CUcontext context) {
  return Call(symbol, Kind::kQuery, [&] {
    Given(context);
    Pointee(device) = 0;
  });
}

}  // namespace

extern "C" {

CUresult cuInit(unsigned flags) {
  return Call(__func__, Kind::kEarly, [&] {
    Expect(flags == 0);
    const std::string name = Setting("ARCH");
    Expect(name != "none", CUDA_ERROR_NO_DEVICE);
    if (TheDriver().target == nullptr) {
      TheDriver().target = name.empty() ? &kSm86 : &TargetNamed(name);
    }
  });
}

CUresult cuDeviceGetCount(int* count) {
  return Call(__func__, Kind::kQuery, [&] { Pointee(count) = 1; });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return Call(__func__, Kind::kQuery, [&] {
    ExpectDevice(ordinal);
    Pointee(device) = 0;
  });
}

CUresult cuDeviceGetName(char* name, int length, CUdevice device) {
  return Call(__func__, Kind::kQuery, [&] {
    ExpectDevice(device);
    Expect(name != nullptr && length > 0);
    const std::string text = fmt::format("doorbell simulator ({})", TheDriver().target->name);
    name[text.copy(name, length - 1)] = 0;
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
    Pointee(value) = AttributeOf(*TheDriver().target, attribute);
  });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return Call(__func__, Kind::kWork, [&] {
    ExpectDevice(device);
    Expect(context != nullptr);
    Driver& driver = TheDriver();
    if (driver.primary == nullptr) driver.primary = driver.contexts.Add({});
    driver.contexts.At(*context = driver.primary).alive = true;
    ++driver.primary_references;
  });
}

CUresult cuDevicePrimaryCtxRelease_v2(CUdevice device) {
  return Call(__func__, Kind::kLeave, [&] {
    ExpectDevice(device);
    Expect(TheDriver().primary_references > 0, CUDA_ERROR_INVALID_CONTEXT);
    if (--TheDriver().primary_references == 0) Destroy(TheDriver().primary);
  });
}

CUresult cuDevicePrimaryCtxReset_v2(CUdevice device) {
  return Call(__func__, Kind::kLeave, [&] {
    ExpectDevice(device);
    if (TheDriver().primary != nullptr) Destroy(TheDriver().primary);
  });
}

CUresult cuCtxCreate_v2(CUcontext* context, unsigned flags, CUdevice device) {
  return CreateContext(__func__, context, flags, device);
}

CUresult cuCtxCreate_v3(CUcontext* context, void* /*affinities*/, int /*count*/, unsigned flags,
                        CUdevice device) {
  return CreateContext(__func__, context, flags, device);
}

CUresult cuCtxCreate_v4(CUcontext* context, void* /*options*/, unsigned flags, CUdevice device) {
  return CreateContext(__func__, context, flags, device);
}

CUresult cuCtxDestroy_v2(CUcontext context) {
  return Call(__func__, Kind::kLeave, [&] {
    Expect(context != nullptr);
    Expect(context != TheDriver().primary && TheDriver().contexts.At(context).alive,
           CUDA_ERROR_INVALID_CONTEXT);
    Destroy(context);
    if (!ContextStack().empty() && ContextStack().back() == context) ContextStack().pop_back();
  });
}

CUresult cuCtxPushCurrent_v2(CUcontext context) {
  return Call(__func__, Kind::kQuery, [&] {
    Expect(context != nullptr);
    Given(context);
    ContextStack().push_back(context);
  });
}

CUresult cuCtxPopCurrent_v2(CUcontext* context) {
  return Call(__func__, Kind::kLeave, [&] {
    Expect(!ContextStack().empty(), CUDA_ERROR_INVALID_CONTEXT);
    if (context != nullptr) *context = ContextStack().back();
    ContextStack().pop_back();
  });
}

CUresult cuCtxSetCurrent(CUcontext context) {
  return Call(__func__, Kind::kQuery, [&] {
    if (context != nullptr) TheDriver().contexts.At(context);
    if (!ContextStack().empty()) ContextStack().pop_back();
    if (context != nullptr) ContextStack().push_back(context);
  });
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  return Call(__func__, Kind::kQuery,
              [&] { Pointee(context) = ContextStack().empty() ? nullptr : ContextStack().back(); });
}

CUresult cuCtxGetDevice(CUdevice* device) { return GetDevice(__func__, device, nullptr); }

CUresult cuCtxGetDevice_v2(CUdevice* device, CUcontext context) {
  return GetDevice(__func__, device, context);
}

CUresult cuCtxSynchronize() {
  return Call(__func__, Kind::kWork, [] { Drain(Given(nullptr)); });
}

CUresult cuCtxSynchronize_v2(CUcontext context) {
  return Call(__func__, Kind::kWork, [&] { Drain(Given(context)); });
}

}  // extern "C"
}  // namespace doorbell::libcuda
