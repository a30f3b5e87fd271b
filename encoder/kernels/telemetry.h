// Counts a kernel's instructions by kind, from its encoded words.
#pragma once

#include "base/bytes.h"
#include "program/target/image.h"
#include "program/target/target.h"

namespace doorbell::kernels {

// Words that do not decode are not counted.
Telemetry CountTelemetry(ByteView code, const Target& target);

}  // namespace doorbell::kernels
