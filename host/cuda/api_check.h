// Compares our declarations of CUDA's calls with NVIDIA's. It needs the toolkit, so only tests that
// run the compiler themselves include it.
#pragma once

#include <cuda.h>
#include <cudaTypedefs.h>

#include <string_view>
#include <type_traits>

#include "host/cuda/api.h"

namespace doorbell::cuda {

template <typename Our, typename Their>
constexpr bool kStandsFor = std::is_same_v<Our, Their>;

#define STANDS_FOR(ours, theirs) \
  template <>                    \
  inline constexpr bool kStandsFor<ours, theirs> = true;
#define SAME_NAME(name) STANDS_FOR(name, ::name)
SAME_NAME(CUcontext)
SAME_NAME(CUevent)
SAME_NAME(CUfunction)
SAME_NAME(CUgraph)
SAME_NAME(CUgraphExec)
SAME_NAME(CUgraphNode)
SAME_NAME(CUmodule)
SAME_NAME(CUstream)
SAME_NAME(CUDA_KERNEL_NODE_PARAMS_v2)

template <typename Our, typename Their>
constexpr bool Same();

template <typename OurResult, typename... Our, typename TheirResult, typename... Their>
constexpr bool SameFunction(OurResult (*)(Our...), TheirResult (*)(Their...)) {
  if constexpr (sizeof...(Our) != sizeof...(Their)) {
    return false;
  } else {
    return Same<OurResult, TheirResult>() && (Same<Our, Their>() && ...);
  }
}

template <typename Our, typename Their>
constexpr bool Same() {
  if constexpr (std::is_const_v<Our> != std::is_const_v<Their>) {
    return false;
  } else if constexpr (kStandsFor<std::remove_const_t<Our>, std::remove_const_t<Their>>) {
    return true;
  } else if constexpr (std::is_void_v<Our>) {
    return std::is_class_v<Their>;  // A structure that doorbell does not look into.
  } else if constexpr (std::is_function_v<Our> && std::is_function_v<Their>) {
    return SameFunction(static_cast<Our*>(nullptr), static_cast<Their*>(nullptr));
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

}  // namespace doorbell::cuda

// These take the rows of api.h's lists.
#define CHECK_CONSTANT(name, value) static_assert(::name == (value));
#define CHECK_PARAMETERS(name, suffix, version, parameters) \
  static_assert(Same<CUresult(*) parameters, PFN_##name##_v##version>());
// cuda.h picks each symbol by a macro, and the version must name that symbol's type.
#define TEXT_OF(expanded) #expanded
#define CHECK_SYMBOL(name, suffix, version, parameters)            \
  static_assert(std::string_view(TEXT_OF(name)) == #name #suffix); \
  static_assert(std::is_same_v<decltype(&::name), PFN_##name##_v##version>);
