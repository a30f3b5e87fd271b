#pragma once

#include <vector>

#include "base/int.h"
#include "program/program.h"

namespace doorbell::schedule {

// The periods by which widening might make `loop` affine, rising from 1. They come from the
// constants by which its body divides its counter.
std::vector<Int> CandidatePeriods(const Loop& loop);

}  // namespace doorbell::schedule
