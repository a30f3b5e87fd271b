#pragma once

#include "encoder/submit/qmd_layout.h"

namespace doorbell::submit {

// For both, `bytes` holds QmdLayout::bytes.
uint32_t ReadField(ByteView bytes, const QmdField& field);

// Throws Error for a QMD that is malformed, or that sets any field not in its layout.
Qmd ReadQmd(const Target& target, ByteView bytes);

}  // namespace doorbell::submit
