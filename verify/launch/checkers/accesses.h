// The obligations on each access by itself.
#pragma once

#include "verify/launch/checkers/traced_launch.h"
#include "verify/ledger/proof.h"
#include "verify/ledger/result.h"

namespace doorbell::verify {

// `bounds`: each access lies in its slice or other memory, and what is stored keeps to its buffer's
// range.
Result CheckBounds(const TracedLaunch& launch, Proof proof);

// `alignment`: each address is a multiple of its access's width.
Result CheckAlignment(const TracedLaunch& launch, Proof proof);

// `readonly`: nothing is stored through a const pointer, or to an input, a weight or a static.
Result CheckReadonly(const TracedLaunch& launch, Proof proof);

}  // namespace doorbell::verify
