// Which threads are sure to work out the same value at one place in the code. After
//
//     for (int d = 1; d < 32; d *= 2) sum += __shfl_xor_sync(~0u, sum, d);
//
// the lanes of a warp agree on `sum`, though each has loaded another element. To see that, the
// value is written out twice: for a lane, and for the lane whose number differs in one bit. A
// shuffle becomes its input in the partner's lane, and the inputs of a float sum are sorted. If the
// two come out the same, that bit does not matter.
#pragma once

#include <vector>

#include "program/expr/expr.h"
#include "verify/launch/checkers/traced_launch.h"

namespace doorbell::verify {

// Threads that agree on these digits, and are in the same trips, agree on `word` modulo 2^32. The
// trace must have all values.
std::vector<Variable> DigitsThatDecide(const TracedLaunch& launch, const Expr& word);

}  // namespace doorbell::verify
