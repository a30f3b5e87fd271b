#include "sim/libcudart/errors.h"

#include <utility>

#include "sim/libcudart/api.h"

namespace doorbell::libcudart {
namespace {

struct ErrorText {
  const char* name;
  const char* meaning;
};

ErrorText TextOf(cudaError_t error) {
#define DOORBELL_CASE(name, value, meaning) \
  case cudaError##name:                     \
    return {"cudaError" #name, meaning};
  switch (error) {
    DOORBELL_CUDART_ERRORS(DOORBELL_CASE)
    case cudaSuccess:
      return {"cudaSuccess", "no error"};
  }
#undef DOORBELL_CASE
  return {"unrecognized error code", "unrecognized error code"};
}

}  // namespace

cudaError_t& LastError() {
  thread_local cudaError_t error = cudaSuccess;
  return error;
}

extern "C" {

// A kernel's fault outlives this, because the driver fails all later work with it.
cudaError_t cudaGetLastError() { return std::exchange(LastError(), cudaSuccess); }

cudaError_t cudaPeekAtLastError() { return LastError(); }

const char* cudaGetErrorName(cudaError_t error) { return TextOf(error).name; }

const char* cudaGetErrorString(cudaError_t error) { return TextOf(error).meaning; }

}  // extern "C"
}  // namespace doorbell::libcudart
