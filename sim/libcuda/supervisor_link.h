// The driver's line to `doorbell exec`. Use it with the driver's lock held, and only if
// IsSupervised. If the line breaks, the process ends, since what it found next would be lost.
#pragma once

#include "base/bytes.h"
#include "program/supervision/messages.h"

namespace doorbell::libcuda {

void Tell(const supervision::Message& message);
// `cubin` is sent first, unless it has been.
supervision::LaunchAnswer Ask(const supervision::LaunchQuestion& question, const Bytes& cubin);

}  // namespace doorbell::libcuda
