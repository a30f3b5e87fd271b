// Compiles only if api.h agrees with the real cuda.h. api_test.py compiles it.
#include "host/cuda/api_check.h"

namespace doorbell::cuda {
namespace {

DOORBELL_CUDA_RUNTIME_CALLS(CHECK_PARAMETERS)
#if CUDA_VERSION >= 13000
DOORBELL_CUDA_OTHER_CALLS(CHECK_PARAMETERS)
DOORBELL_CUDA_ALTERNATIVE_CALLS(CHECK_PARAMETERS)
#endif

DOORBELL_CUDA_RUNTIME_CALLS(CHECK_SYMBOL)
#if CUDA_VERSION >= 13000
DOORBELL_CUDA_OTHER_CALLS(CHECK_SYMBOL)
#endif

#define CHECK_ERROR(name, value, meaning) static_assert(::CUDA_ERROR_##name == (value));
DOORBELL_CUDA_ERRORS(CHECK_ERROR)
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
