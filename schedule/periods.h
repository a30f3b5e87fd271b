#pragma once

#include <vector>

#include "base/int.h"
#include "program/program.h"

namespace doorbell::schedule {

// The periods worth trying for `loop`, in rising order from 1. They come from the constants by
// which its body divides its counter. For `buf[i % 2]` they are 1 and 2: in a body of two trips,
// every argument changes by a fixed step.
std::vector<Int> CandidatePeriods(const Loop& loop);

}  // namespace doorbell::schedule
