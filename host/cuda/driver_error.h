#pragma once

#include <string>

#include "base/diagnostic.h"

namespace doorbell::cuda {

// There is no driver or no fitting GPU, or the driver reported a failure.
class DriverError : public Error {
 public:
  explicit DriverError(const std::string& message) : Error(message, "CUDA") {}
};

}  // namespace doorbell::cuda
