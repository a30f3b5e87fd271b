#pragma once

#include <string>

#include "base/bytes.h"

namespace doorbell {

// Returns the digest in lower-case hexadecimal.
std::string Sha256(ByteView bytes);

}  // namespace doorbell
