// Cubins to SASS text and back.
#pragma once

#include <string>

#include "base/bytes.h"

namespace doorbell {

// Both throw Error.
std::string DisassembleCubin(const std::string& path);
// `target` is for a text that names none.
Bytes AssembleCubin(const std::string& path, const std::string& target = {});

}  // namespace doorbell
