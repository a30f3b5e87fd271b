#pragma once

#include <string>

#include "base/bytes.h"

namespace doorbell {

// In lower-case hexadecimal.
std::string Sha256(ByteView bytes);

}  // namespace doorbell
