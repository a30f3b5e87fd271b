#pragma once

#include "program/image.h"

namespace doorbell::kernels {

// Words that do not decode are not counted.
Telemetry CountTelemetry(ByteView code);

}  // namespace doorbell::kernels
