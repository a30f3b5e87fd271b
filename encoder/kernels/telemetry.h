#pragma once

#include "program/image.h"
#include "program/target.h"

namespace doorbell::kernels {

// Words that do not decode are not counted.
Telemetry CountTelemetry(ByteView code, const Target& target);

}  // namespace doorbell::kernels
