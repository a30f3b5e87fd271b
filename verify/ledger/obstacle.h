#pragma once

#include <stdexcept>

namespace doorbell::verify {

// Something in a kernel that the analysis cannot follow. The verdict is then unknown.
class Obstacle : public std::runtime_error {
 public:
  using runtime_error::runtime_error;
};

}  // namespace doorbell::verify
