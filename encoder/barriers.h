#pragma once

#include "program/build/manifest.h"

namespace doorbell::encoder {

// Sets ListedLaunch::barriers throughout the build's list, whose kernels and buffers are placed. A
// launch gets a barrier if it may conflict with one since the last.
void PlaceBarriers(Build& build);

}  // namespace doorbell::encoder
