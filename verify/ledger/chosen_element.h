#pragma once

#include <cstddef>

#include "base/int.h"

namespace doorbell {

// A value that the solver gave to an element that a kernel loads.
struct ChosenElement {
  size_t source = 0;  // A launch's argument, or once the launch is named, the buffer.
  Int offset;         // In bytes, within that.
  int bytes = 0;
  Int value;
};

}  // namespace doorbell
