#include "sim/libcudart/call.h"

#include <cstdio>
#include <new>

#include "base/scoped.h"

namespace doorbell::libcudart {
namespace {

// Null if the libcuda.so.1 of this process is not the simulated driver of this release.
const libcuda::Bridge* TheBridge() {
  static const auto* const bridge = [] {
    const void* table = nullptr;
    if (cuGetExportTable(&table, &libcuda::kBridgeId) != CUDA_SUCCESS) {
      std::fputs("simulated libcudart: libcuda.so.1 is not the one that came with it\n", stderr);
      table = nullptr;
    }
    return static_cast<const libcuda::Bridge*>(table);
  }();
  return bridge;
}

void StartDriver() {
  static const CUresult started = cuInit(0);
  Check(started);
}

// A context that the program made current through the driver is used as it is. The primary one
// starts again after a reset, in whichever thread next needs it.
void EnsureContext() {
  CUcontext current = ContextInUse();
  if (current == nullptr) return UsePrimaryContext();
  unsigned flags = 0;
  if (cuCtxGetFlags(&flags) != CUDA_ERROR_CONTEXT_IS_DESTROYED) return;
  CUcontext primary = nullptr;
  Check(cuDevicePrimaryCtxRetain(&primary, 0));
  Require(current == primary, cudaErrorContextIsDestroyed);
}

cudaError_t ResultOfBody(const char* name, Needs needs, const std::function<void()>& body) {
  if (TheBridge() == nullptr) return cudaErrorInsufficientDriver;
  const Scoped named(TheBridge()->caller().name, name);
  try {
    if (needs != Needs::kNothing) StartDriver();
    if (needs == Needs::kContext) EnsureContext();
    body();
    return cudaSuccess;
  } catch (const CallFailed& failed) {
    return failed.error;
  } catch (const std::bad_alloc&) {
    return cudaErrorMemoryAllocation;
  }
}

}  // namespace

cudaError_t Run(const char* name, Needs needs, const std::function<void()>& body) {
  const cudaError_t result = ResultOfBody(name, needs, body);
  // "Not ready" answers a query, and is no error.
  if (result != cudaSuccess && result != cudaErrorNotReady) LastError() = result;
  return result;
}

cudaError_t WithPerThreadStream(const std::function<cudaError_t()>& call) {
  if (TheBridge() == nullptr) return call();
  const Scoped per_thread(TheBridge()->caller().has_per_thread_stream, true);
  return call();
}

const libcuda::Caller& CallInProgress() { return TheBridge()->caller(); }

// The reference is never given back: the context must outlive the program's static destructors.
void UsePrimaryContext() {
  CUcontext context = nullptr;
  Check(cuDevicePrimaryCtxRetain(&context, 0));
  Check(cuCtxSetCurrent(context));
}

CUcontext ContextInUse() {
  CUcontext context = nullptr;
  Check(cuCtxGetCurrent(&context));
  return context;
}

int DeviceAttribute(int attribute) {
  int value = 0;
  Check(cuDeviceGetAttribute(&value, attribute, 0));
  return value;
}

void FailAsUnsupported(const std::string& what) {
  TheBridge()->lack(what.c_str());
  throw CallFailed{cudaErrorNotSupported};
}

void FailAsFault(const char* kind, const std::string& message, cudaError_t error) {
  TheBridge()->refute(kind, (CallInProgress().name + (" " + message)).c_str());
  throw CallFailed{error};
}

}  // namespace doorbell::libcudart
