// Compiles only if the runtime's declarations agree with NVIDIA's headers. With CHECK_NVRTC it
// needs nvrtc.h too.
#include <cuda.h>

#include "host/codegen/runtime/nvrtc.c"

#define TEXT_OF(expanded) #expanded
// NOLINTNEXTLINE(bugprone-macro-parentheses): it makes a type.
#define CHECK_CALL(name, suffix, parameters)                                                  \
  _Static_assert(__builtin_types_compatible_p(__typeof__(name), unsigned parameters), #name); \
  _Static_assert(sizeof TEXT_OF(name) == sizeof #name #suffix, #name);

// The runtime takes the older symbol, which drivers before 12.8 have too.
#undef cuEventElapsedTime
__typeof__(*(struct rt_driver){0}.call_cuEventElapsedTime) cuEventElapsedTime;
RT_DRIVER_CALLS(CHECK_CALL)

#ifdef CHECK_NVRTC
#include <nvrtc.h>
RT_NVRTC_CALLS(CHECK_CALL)
#endif

#define CHECK_FIELD(ours, theirs) \
  _Static_assert(                 \
      offsetof(struct rt_request, ours) == offsetof(CUDA_KERNEL_NODE_PARAMS_v2, theirs), #ours);
CHECK_FIELD(function, func)
CHECK_FIELD(grid, gridDimX)
CHECK_FIELD(block, blockDimX)
CHECK_FIELD(shared_bytes, sharedMemBytes)
CHECK_FIELD(parameters, kernelParams)
CHECK_FIELD(extra, extra)
CHECK_FIELD(kernel, kern)
CHECK_FIELD(context, ctx)
_Static_assert(sizeof(struct rt_request) == sizeof(CUDA_KERNEL_NODE_PARAMS_v2), "the request");

#define CHECK_CONSTANT(name) _Static_assert((int)RT_##name == (int)(name), #name);
CHECK_CONSTANT(CUDA_ERROR_OUT_OF_MEMORY)
CHECK_CONSTANT(CUDA_ERROR_NOT_FOUND)
CHECK_CONSTANT(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)
CHECK_CONSTANT(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR)
CHECK_CONSTANT(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)
CHECK_CONSTANT(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)
CHECK_CONSTANT(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
_Static_assert(RT_LAUNCH_BUFFER_POINTER == CU_LAUNCH_PARAM_BUFFER_POINTER, "a key");
_Static_assert(RT_LAUNCH_BUFFER_SIZE == CU_LAUNCH_PARAM_BUFFER_SIZE, "a key");
