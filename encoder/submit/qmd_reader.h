#pragma once

#include "encoder/submit/qmd.h"

namespace doorbell::submit {

// `bytes` holds kQmdBytes.
uint32_t ReadField(ByteView bytes, const QmdField& field);

// Throws Error for a QMD that is malformed, or that sets any field not listed in qmd.h.
Qmd ReadQmd(ByteView bytes);

}  // namespace doorbell::submit
