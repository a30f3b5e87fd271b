// What would help, where the solver saw a failure that no replay confirmed. That depends on which
// opaque values the failure rests on: a range helps only an index that is loaded from a buffer.
#pragma once

#include "program/obligation_kind.h"
#include "verify/launch/checkers/traced_launch.h"
#include "verify/ledger/result.h"

namespace doorbell::verify {

// Such a result gains advice, and the elements that the solver chose. Others are left as they are.
Result WithAdvice(Result result, ObligationKind kind, const TracedLaunch& launch);

}  // namespace doorbell::verify
