// What every call goes through: one lock, the order of checks, and failures made to order.
#pragma once

#include <functional>
#include <mutex>
#include <string>
#include <string_view>

#include "host/cuda/api.h"
#include "sim/libcuda/api.h"
#include "sim/libcuda/bridge.h"

namespace doorbell::libcuda {

using namespace cuda;

// Thrown to end a call.
struct Failure {
  CUresult result;
};

inline void Expect(bool condition, CUresult otherwise = CUDA_ERROR_INVALID_VALUE) {
  if (!condition) throw Failure{otherwise};
}

template <typename T>
T& Pointee(T* argument) {
  Expect(argument != nullptr);
  return *argument;
}

enum class Kind {
  kEarly,  // May come before cuInit.
  kQuery,
  kWork,  // Refused once a kernel has faulted.
  // These do their work even when they report a failure, so that a program can always clean up.
  kRelease,
  kLeave,  // Reports no kernel's fault.
};

// A call from a host function, or from any other callback of the program, is not permitted.
CUresult Call(std::string_view symbol, Kind kind, const std::function<void()>& body);

// Call holds it. Whatever enters the driver in another way must take it.
std::recursive_mutex& DriverLock();

// The calling thread's.
Caller& TheCaller();
// The call in progress, as the program wrote it: "cudaMalloc", or "cuMemAlloc".
std::string CallName();
// The null stream becomes kLegacyStream, or kPerThreadStream in a call by a per-thread name.
CUstream ExplicitStream(CUstream stream);

// Reports the lack, and ends the call with CUDA_ERROR_NOT_SUPPORTED.
[[noreturn]] void Unsupported(const std::string& what);

// On standard error: what a result code cannot say.
void Explain(std::string_view message);

}  // namespace doorbell::libcuda
