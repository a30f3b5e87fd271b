#pragma once

#include <optional>
#include <string>

#include "verify/kernel.h"

namespace doorbell::verify {

// The first dependence, on any path, that stalls and scoreboards do not cover.
std::optional<std::string> FindHazard(const Kernel& kernel);

}  // namespace doorbell::verify
