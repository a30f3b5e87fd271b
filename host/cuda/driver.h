// libcuda.so.1, opened when it is first needed.
#pragma once

#include <string>
#include <string_view>

#include "host/cuda/api.h"
#include "host/cuda/driver_error.h"

namespace doorbell::cuda {

// One function of the driver, which throws DriverError if it fails.
template <typename Signature>
class DriverCall;

// `doing` completes "cuCall failed while ...", as in "allocating x".
std::string DescribeFailure(std::string_view call, CUresult result, std::string_view doing);

template <typename... Parameters>
class DriverCall<CUresult(Parameters...)> {
 public:
  DriverCall(std::string_view name, void* address)
      : name_(name), function_(reinterpret_cast<CUresult (*)(Parameters...)>(address)) {}

  void operator()(std::string_view doing, Parameters... arguments) const {
    if (const CUresult result = Try(arguments...)) {
      throw DriverError(DescribeFailure(name_, result, doing));
    }
  }
  CUresult Try(Parameters... arguments) const { return function_(arguments...); }

 private:
  std::string_view name_;
  CUresult (*function_)(Parameters...);
};

struct Driver {
#define DOORBELL_MEMBER(name, suffix, version, parameters) DriverCall<CUresult parameters> name;
  DOORBELL_CUDA_RUNTIME_CALLS(DOORBELL_MEMBER)
#undef DOORBELL_MEMBER
};

// Throws DriverError if there is none, or it is older than CUDA 12.
const Driver& TheDriver();

}  // namespace doorbell::cuda
