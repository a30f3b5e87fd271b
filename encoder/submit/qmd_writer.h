#pragma once

#include <span>

#include "encoder/submit/qmd.h"

namespace doorbell::submit {

// Both fill bytes that start as zeros. A value that does not fit its field throws Error.
void WriteQmd(const Qmd& qmd, std::span<uint8_t> bytes);
void WriteBank0(const Target& target, const Regions& regions, const Geometry& geometry,
                ByteView parameters, std::span<uint8_t> bytes);

}  // namespace doorbell::submit
