// The calls that a row of api.h describes in full: forwarded, per-thread and unsupported ones.
#include "sim/libcuda/forward.h"
#include "sim/libcudart/api.h"
#include "sim/libcudart/call.h"

namespace doorbell::libcudart {
extern "C" {

#define DOORBELL_FORWARD(name, needs, driver_call, count)                             \
  cudaError_t name(DOORBELL_PARAMETERS(driver_call, count)) {                         \
    return Run(#name, needs, [&] { Check(driver_call(DOORBELL_ARGUMENTS(count))); }); \
  }
#define DOORBELL_CALL(name, ...) DOORBELL_FORWARD(name, Needs::kContext, __VA_ARGS__)
#define DOORBELL_QUERY(name, ...) DOORBELL_FORWARD(name, Needs::kDriver, __VA_ARGS__)
DOORBELL_CUDART_FORWARDED_CALLS(DOORBELL_CALL)
DOORBELL_CUDART_FORWARDED_QUERIES(DOORBELL_QUERY)

#define DOORBELL_PER_THREAD(name, suffix, count)                                 \
  cudaError_t name##suffix(DOORBELL_PARAMETERS(name, count)) {                   \
    return WithPerThreadStream([&] { return name(DOORBELL_ARGUMENTS(count)); }); \
  }
DOORBELL_CUDART_PER_THREAD_CALLS(DOORBELL_PER_THREAD)

// These read no argument, so in C's calling convention they need declare none.
#define DOORBELL_UNSUPPORTED(name)                                        \
  cudaError_t name() {                                                    \
    return Run(#name, Needs::kNothing, [] { FailAsUnsupported(#name); }); \
  }
DOORBELL_CUDART_UNSUPPORTED_CALLS(DOORBELL_UNSUPPORTED)

}  // extern "C"
}  // namespace doorbell::libcudart
