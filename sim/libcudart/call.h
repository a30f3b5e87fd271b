// What every runtime call goes through. The runtime is a layer over the driver's public calls:
//
//   cudaError_t cudaStreamCreate(CUstream* stream) {
//     return Run(__func__, [&] { Check(cuStreamCreate(stream, 0)); });
//   }
//
// Run starts the driver, makes the primary context current if the thread has none, and tells the
// driver the name to use in its messages. Check and Require end the body with an error, which Run
// returns and keeps for cudaGetLastError.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "sim/libcuda/api.h"
#include "sim/libcuda/bridge.h"
#include "sim/libcudart/errors.h"
#include "sim/libcudart/types.h"

namespace doorbell::libcudart {

// Thrown to end a call.
struct CallFailed {
  cudaError_t error;
};

inline void Require(bool condition, cudaError_t otherwise = cudaErrorInvalidValue) {
  if (!condition) throw CallFailed{otherwise};
}

inline void Check(CUresult result) {
  Require(result == CUDA_SUCCESS, static_cast<cudaError_t>(result));
}

template <typename T>
T& NotNull(T* argument) {
  Require(argument != nullptr);
  return *argument;
}

inline void RequireDevice(int device) { Require(device == 0, cudaErrorInvalidDevice); }

// The runtime has pointers where the driver has numbers.
inline CUdeviceptr AddressOf(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }
inline void* PointerTo(CUdeviceptr address) {
  return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
}

enum class Needs { kNothing, kDriver, kContext };

cudaError_t Run(const char* name, Needs needs, const std::function<void()>& body);
inline cudaError_t Run(const char* name, const std::function<void()>& body) {
  return Run(name, Needs::kContext, body);
}

// Runs `call`, another runtime call, with the thread's own default stream as the null stream.
cudaError_t WithPerThreadStream(const std::function<cudaError_t()>& call);

// The rest are for the body of a call.

const libcuda::Caller& CallInProgress();
// Makes the device's primary context current, and starts it if it was reset.
void UsePrimaryContext();
CUcontext ContextInUse();
int DeviceAttribute(int attribute);

// Reports that the simulator lacks something, and fails with cudaErrorNotSupported.
[[noreturn]] void FailAsUnsupported(const std::string& what);
// Reports a fault of the program, since few programs check every call, and fails with `error`.
// `kind` is as in sim/libcuda/findings.h. The message follows the call's name.
[[noreturn]] void FailAsFault(const char* kind, const std::string& message, cudaError_t error);

}  // namespace doorbell::libcudart
