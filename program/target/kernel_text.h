// What a kernel's CUDA source or PTX says, and its machine code may no longer show.
#pragma once

#include <functional>
#include <set>
#include <string>

#include "program/target/image.h"

namespace doorbell {

struct KernelText {
  std::set<std::string> files;  // The paths of the source and of all that it includes.
  // A shuffle, a vote or a __syncwarp may name only some lanes. ptxas drops such a mask where it
  // knows that the warp runs together.
  bool has_partial_masks = false;
  // The file has a shared variable that the optimiser may have replaced by the value stored in it.
  bool may_fold_shared = false;
  std::set<size_t> restricted;  // The parameters that are declared __restrict__, by index.
  // The same kernel from a build that keeps all three as they are written. It is compiled at the
  // first call. Throws Error.
  std::function<Image()> plain_build;
};

}  // namespace doorbell
