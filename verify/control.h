#pragma once

#include "verify/kernel.h"

namespace doorbell::verify {

// `control`: the first register dependence, on any path, that no stall or scoreboard covers. Paths
// end at words that do not decode; a summary of the kernel refuses those.
std::optional<std::string> FindHazard(const Kernel& kernel);

}  // namespace doorbell::verify
