// Whether two threads that store to one place can be seen to store other bytes. A race of two
// stores is refuted only then.
//
// Both threads are replayed with all their values, and the stored words are evaluated on sample
// data. Integer arithmetic is exact. A float operation is taken to give other results for other
// inputs, and an element to be free to differ from any other.
#pragma once

#include "program/expr/expr.h"
#include "verify/launch/checkers/access_pair.h"
#include "verify/launch/checkers/traced_launch.h"
#include "verify/trace/launch_inputs.h"

namespace doorbell::verify {

// `values` name the thread of `a`, and `others` that of `b`.
bool StoreOtherBytes(const TracedLaunch& launch, const AccessPair& pair, const Assignment& values,
                     const Assignment& others, const ChosenBytes& chosen);

}  // namespace doorbell::verify
