#pragma once

#include <vector>

#include "program/target/image.h"
#include "program/target/target.h"

namespace doorbell::recorder {

// For each byte of a kernel's parameters, whether its code may read it. A struct's padding holds
// whatever was on the host's stack, and this is how it is told from the struct's fields.
std::vector<bool> ParameterBytesRead(const Image& image, const Target& target);

}  // namespace doorbell::recorder
