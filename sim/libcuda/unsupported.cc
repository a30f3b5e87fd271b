// A weak definition of every declared call, which stands unless another file implements the call.
#include "sim/libcuda/api.h"
#include "sim/libcuda/call.h"

namespace doorbell::libcuda {

#define DOORBELL_UNSUPPORTED(name, suffix, version, parameters)                            \
  __attribute__((weak)) CUresult Unsupported_##name##suffix parameters asm(#name #suffix); \
  CUresult Unsupported_##name##suffix parameters {                                         \
    return Call(#name #suffix, Kind::kEarly, [] { Unsupported(CallName()); });             \
  }
DOORBELL_CUDA_SIMULATED_CALLS(DOORBELL_UNSUPPORTED)
#undef DOORBELL_UNSUPPORTED

}  // namespace doorbell::libcuda
