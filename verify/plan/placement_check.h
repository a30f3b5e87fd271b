#pragma once

#include "program/placement.h"
#include "program/program.h"
#include "verify/ledger/instance.h"
#include "verify/ledger/ledger.h"

namespace doorbell::verify {

// `placement`: regions, and buffers that are live together, are disjoint, aligned and addressable.
// It relies on `initialized` to know that a repeat does not carry a temp.
void CheckPlacement(const Program& program, const std::vector<Instance>& instances,
                    const Placement& placement, Ledger& ledger);

// After that, for when `initialized` turns out unknown, so that any repeat may carry any temp in
// it. Returns false, with `placement` unknown, unless the temps lie apart even so.
bool CheckPlacementUnaided(const Program& program, const std::vector<Instance>& instances,
                           const Placement& placement, Ledger& ledger);

}  // namespace doorbell::verify
