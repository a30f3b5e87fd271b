#pragma once

#include "base/bytes.h"
#include "program/buffer.h"
#include "program/build/invocation.h"
#include "program/build/manifest.h"

namespace doorbell {

// Floats from -1 to 1, and integers that keep to their range and facts. Each name has a sequence of
// its own, so that giving one buffer does not change the others.
Bytes RandomContents(const Buffer& buffer, uint64_t seed);

// `given`, and likewise each of the entry's params that it lacks. Throws Error if it finds none
// that meet the requires on them.
ParamValues WithRandomParams(const Manifest& manifest, size_t entry, ParamValues given,
                             uint64_t seed);

}  // namespace doorbell
