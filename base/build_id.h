#pragma once

#include <string>

namespace doorbell {

// The linker's digest of the program or library that this code is part of. Empty if it wrote none.
const std::string& OwnBuildId();

}  // namespace doorbell
