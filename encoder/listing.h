#pragma once

#include <map>

#include "program/build/manifest.h"
#include "schedule/tree.h"

namespace doorbell::encoder {

// The tree's templates, each with its repeats. `kernel_of` is by image.
std::vector<ListedLaunch> ListLaunches(const schedule::Node& tree,
                                       const std::map<size_t, size_t>& kernel_of);

}  // namespace doorbell::encoder
