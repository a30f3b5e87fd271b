#pragma once

#include <functional>
#include <string>
#include <vector>

#include "program/argument.h"
#include "program/program.h"
#include "program/target/image.h"
#include "program/target/target.h"

namespace doorbell::kernels {

// How to launch a built-in kernel for given sizes. Its pointers come first in the parameter block,
// 8 bytes each, the destination before the sources.
struct Call {
  std::string image_name;  // Calls with the same name have the same image.
  std::function<Image(const Target&)> build_image;
  Extents grid = {1, 1, 1};
  Extents block = {1, 1, 1};
  std::vector<Argument> scalars;
};

}  // namespace doorbell::kernels
