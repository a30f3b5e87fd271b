// What every call goes through: one lock, the order of checks, and failures made to order.
#pragma once

#include <functional>
#include <string_view>

#include "host/cuda/api.h"

namespace doorbell::libcuda {

using namespace cuda;

#define DOORBELL_DECLARE(name, suffix, version, parameters) \
  extern "C" CUresult name##suffix parameters;
DOORBELL_CUDA_CALLS(DOORBELL_DECLARE)
#undef DOORBELL_DECLARE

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

CUresult Call(std::string_view symbol, Kind kind, const std::function<void()>& body);

// On standard error: what a result code cannot say.
void Explain(std::string_view message);

}  // namespace doorbell::libcuda
