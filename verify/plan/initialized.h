#pragma once

#include "program/program.h"
#include "verify/ledger/instance.h"
#include "verify/ledger/ledger.h"
#include "verify/plan/plan_launches.h"

namespace doorbell::verify {

// `initialized`, across launches: no byte of a temp or an output is read before it is written, and
// each output is written in full. It relies on `bounds`.
void CheckInitialized(const Program& program, const std::vector<Instance>& instances,
                      PlanLaunches& launches, Ledger& ledger);

}  // namespace doorbell::verify
