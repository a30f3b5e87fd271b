// Initialisation, and the device's contexts.
#include "sim/libcuda/devices.h"

#include <string>

#include "program/target/target.h"
#include "sim/libcuda/capture.h"
#include "sim/libcuda/context_options.h"
#include "sim/libcuda/driver.h"

namespace doorbell::libcuda {
namespace {

CUresult CreateContext(const char* symbol, CUcontext* context, unsigned flags, CUdevice device) {
  return Call(symbol, Kind::kWork, [&] {
    ExpectDevice(device);
    Expect(context != nullptr && flags <= CU_CTX_FLAGS_MASK);
    ContextStack().push_back(*context = TheDriver().contexts.Add({}));
    OptionsOf(*context).flags = flags;
  });
}

void Destroy(CUcontext context) {
  Sweep(context);
  TheDriver().contexts.At(context).alive = false;
  OptionsOf(context) = {};
}

// It has a handle, and flags, before it is first retained.
CUcontext PrimaryContext() {
  Driver& driver = TheDriver();
  if (driver.primary == nullptr) driver.primary = driver.contexts.Add({.alive = false});
  return driver.primary;
}

// The current one, if none is given.
Context& Given(CUcontext context) {
  Context& found = TheDriver().contexts.At(context == nullptr ? CurrentContext() : context);
  Expect(found.alive, CUDA_ERROR_CONTEXT_IS_DESTROYED);
  return found;
}

void Synchronize(CUcontext handle) {
  Context& context = Given(handle);
  ExpectCapturesAllowCall();
  Drain(context);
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

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return Call(__func__, Kind::kWork, [&] {
    ExpectDevice(device);
    Expect(context != nullptr);
    Driver& driver = TheDriver();
    driver.contexts.At(*context = PrimaryContext()).alive = true;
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

CUresult cuDevicePrimaryCtxSetFlags_v2(CUdevice device, unsigned flags) {
  return Call(__func__, Kind::kQuery, [&] {
    ExpectDevice(device);
    Expect(flags <= CU_CTX_FLAGS_MASK);
    OptionsOf(PrimaryContext()).flags = flags;
  });
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned* flags, int* is_active) {
  return Call(__func__, Kind::kQuery, [&] {
    ExpectDevice(device);
    Pointee(flags) = OptionsOf(PrimaryContext()).flags;
    Pointee(is_active) = static_cast<int>(TheDriver().contexts.At(PrimaryContext()).alive);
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

// No two contexts have the same handle, so that serves.
CUresult cuCtxGetId(CUcontext context, uint64_t* id) {
  return Call(__func__, Kind::kQuery, [&] {
    Given(context);
    Pointee(id) = reinterpret_cast<uintptr_t>(context == nullptr ? CurrentContext() : context);
  });
}

// That of the first form of cuCtxCreate that is still in use.
CUresult cuCtxGetApiVersion(CUcontext context, unsigned* version) {
  return Call(__func__, Kind::kQuery, [&] {
    Given(context);
    Pointee(version) = 3020;
  });
}

CUresult cuCtxSynchronize() {
  return Call(__func__, Kind::kWork, [] { Synchronize(nullptr); });
}

CUresult cuCtxSynchronize_v2(CUcontext context) {
  return Call(__func__, Kind::kWork, [&] { Synchronize(context); });
}

}  // extern "C"
}  // namespace doorbell::libcuda
