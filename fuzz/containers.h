#pragma once

#include "base/bytes.h"

namespace doorbell::fuzz {

// Unpacks every entry of a fatbin, or of the fatbins in a host file or a static library. It runs no
// tool, and leaves the cubins to their own parser.
void Containers(ByteView bytes);

}  // namespace doorbell::fuzz
