#pragma once

#include <string>
#include <vector>

#include "base/bytes.h"
#include "program/target.h"

namespace doorbell::tools {

// What the nvdisasm that DOORBELL_NVDISASM names prints for each word. Throws Error.
std::vector<std::string> Nvdisasm(ByteView code, const Target& target);

}  // namespace doorbell::tools
