#pragma once

#include "program/placement.h"
#include "verify/instance.h"

namespace doorbell::verify {

// `placement`: regions, and buffers that are live together, are disjoint, aligned and addressable.
// It relies on `initialized` to know that a repeat does not carry a temp.
void CheckPlacement(const Program& program, const std::vector<Instance>& instances,
                    const Placement& placement, Prover& prover);

}  // namespace doorbell::verify
