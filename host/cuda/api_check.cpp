// Compiles only if api.h agrees with the real cuda.h. api_test.py compiles it.
#include "host/cuda/api.h"

#include <string_view>
#include <type_traits>

#include <cuda.h>
#include <cudaTypedefs.h>

namespace doorbell::cuda {
namespace {

// Their handle for ours, and so on.
template <typename T>
struct Theirs {
  using Type = T;
};
#define THEIRS(name)     \
  template <>            \
  struct Theirs<name> {  \
    using Type = ::name; \
  };
THEIRS(CUcontext)
THEIRS(CUevent)
THEIRS(CUfunction)
THEIRS(CUgraph)
THEIRS(CUgraphExec)
THEIRS(CUgraphNode)
THEIRS(CUmodule)
THEIRS(CUstream)
THEIRS(CUDA_KERNEL_NODE_PARAMS_v2)

template <typename Our, typename Their>
constexpr bool Same() {
  using Mapped = typename Theirs<std::remove_const_t<Our>>::Type;
  if constexpr (std::is_const_v<Our> != std::is_const_v<Their>) {
    return false;
  } else if constexpr (std::is_same_v<Mapped, std::remove_const_t<Their>>) {
    return true;
  } else if constexpr (std::is_void_v<Our>) {
    return std::is_class_v<Their>;  // A structure that doorbell does not look into.
  } else if constexpr (std::is_pointer_v<Our> && std::is_pointer_v<Their>) {
    return Same<std::remove_pointer_t<Our>, std::remove_pointer_t<Their>>();
  } else if constexpr (std::is_enum_v<Their>) {
    return sizeof(Our) == sizeof(Their) && (std::is_enum_v<Our> || std::is_integral_v<Our>);
  } else if constexpr (std::is_integral_v<Our> && std::is_integral_v<Their>) {
    return sizeof(Our) == sizeof(Their) && std::is_signed_v<Our> == std::is_signed_v<Their>;
  } else {
    return false;
  }
}

template <typename... Our, typename... Their>
constexpr bool SameParameters(CUresult (*)(Our...), ::CUresult (*)(Their...)) {
  return (Same<Our, Their>() && ...);
}

#define CHECK_PARAMETERS(name, suffix, version, parameters)                  \
  static_assert(SameParameters(static_cast<CUresult(*) parameters>(nullptr), \
                               static_cast<PFN_##name##_v##version>(nullptr)));
DOORBELL_CUDA_RUNTIME_CALLS(CHECK_PARAMETERS)
#if CUDA_VERSION >= 13000
DOORBELL_CUDA_OTHER_CALLS(CHECK_PARAMETERS)
DOORBELL_CUDA_ALTERNATIVE_CALLS(CHECK_PARAMETERS)
#endif

// cuda.h picks each symbol by a macro, and the version must name that symbol's type.
#define TEXT_OF(expanded) #expanded
#define CHECK_SYMBOL(name, suffix, version, parameters)            \
  static_assert(std::string_view(TEXT_OF(name)) == #name #suffix); \
  static_assert(std::is_same_v<decltype(&::name), PFN_##name##_v##version>);
DOORBELL_CUDA_RUNTIME_CALLS(CHECK_SYMBOL)
#if CUDA_VERSION >= 13000
DOORBELL_CUDA_OTHER_CALLS(CHECK_SYMBOL)
#endif

#define CHECK_ERROR(name, value, meaning) static_assert(::CUDA_ERROR_##name == (value));
DOORBELL_CUDA_ERRORS(CHECK_ERROR)
#define CHECK_CONSTANT(name, value) static_assert(::name == (value));
DOORBELL_CUDA_CONSTANTS(CHECK_CONSTANT)
static_assert(kLaunchEnd == CU_LAUNCH_PARAM_END_AS_INT &&
              kLaunchBufferPointer == CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT &&
              kLaunchBufferSize == CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT);

#define CHECK_FIELD(field)                                     \
  static_assert(offsetof(CUDA_KERNEL_NODE_PARAMS_v2, field) == \
                offsetof(::CUDA_KERNEL_NODE_PARAMS_v2, field));
CHECK_FIELD(func)
CHECK_FIELD(gridDimX)
CHECK_FIELD(gridDimY)
CHECK_FIELD(gridDimZ)
CHECK_FIELD(blockDimX)
CHECK_FIELD(blockDimY)
CHECK_FIELD(blockDimZ)
CHECK_FIELD(sharedMemBytes)
CHECK_FIELD(kernelParams)
CHECK_FIELD(extra)
CHECK_FIELD(kern)
CHECK_FIELD(ctx)
static_assert(sizeof(CUDA_KERNEL_NODE_PARAMS_v2) == sizeof(::CUDA_KERNEL_NODE_PARAMS_v2));

}  // namespace
}  // namespace doorbell::cuda
