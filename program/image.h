#pragma once

#include <string>

#include "base/bytes.h"

namespace doorbell {

// A kernel's machine code, and the resources that it asks for.
struct Image {
  std::string name;  // For people only; nothing is derived from it.
  Bytes code;
  uint32_t registers = 0;
  uint32_t shared_bytes = 0;
  uint32_t barriers = 0;
  uint32_t parameter_bytes = 0;
  std::string sha256;  // Of the code.
};

// Counted from the encoded image.
struct Telemetry {
  uint32_t instructions = 0;
  // Counted apart: the load of the memory descriptor, the closing branch, and NOPs.
  uint32_t support_instructions = 0;
  uint32_t loads = 0;  // From global memory, as the stores are to it.
  uint32_t stores = 0;
  uint32_t conversions = 0;
  uint32_t hmmas = 0;
};

}  // namespace doorbell
