#pragma once

#include "base/diagnostic.h"

namespace doorbell::sim {

// The bytes asked for something that a GPU would refuse or get wrong, or that is not modelled.
class Fault : public Error {
 public:
  explicit Fault(const std::string& message) : Error(message, "FAULT") {}
};

}  // namespace doorbell::sim
