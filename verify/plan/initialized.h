#pragma once

#include "program/program.h"
#include "verify/launch/launches.h"
#include "verify/ledger/instance.h"
#include "verify/ledger/prover.h"

namespace doorbell::verify {

// `initialized`, across launches: no byte of a temp or an output is read before it is written, and
// each output is written in full. It relies on `bounds`.
void CheckInitialized(const Program& program, const std::vector<Instance>& instances,
                      LaunchChecker& launches, Prover& prover);

}  // namespace doorbell::verify
