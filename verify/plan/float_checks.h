#pragma once

#include "program/program.h"
#include "verify/ledger/ledger.h"

namespace doorbell::verify {

// `launch`: refutes a float that does not fit its type for some integer params that the plan
// allows. No proof can look inside a float, so this only tries values. Each run checks its own,
// which covers those that are not tried, and float params.
void CheckComputedFloats(const Program& program, Ledger& ledger);

}  // namespace doorbell::verify
