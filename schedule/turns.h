#pragma once

#include <vector>

#include "base/int.h"
#include "program/expr/expr.h"
#include "program/program.h"

namespace doorbell::schedule {

// The trips, in rising order, at which a comparison in `loop`'s body comes out otherwise than in
// the trip before. In `for i in 0..99`, both `if i < 40` and `s[min(i, 39)]` turn at 40, and on
// either side of that they roll. Comparisons that turn often are left out, as are those in grids.
// `outer` has the values of the counters around the loop.
std::vector<Int> FindTurns(const Loop& loop, Int trips, const Substitution& outer);

}  // namespace doorbell::schedule
