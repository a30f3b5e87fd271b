#pragma once

#include "program/program.h"
#include "schedule/tree.h"
#include "verify/ledger/instance.h"
#include "verify/ledger/ledger.h"

namespace doorbell::verify {

// `shape`: cuts the program's loops where the schedule says that it did, and proves that every
// iteration of each piece makes the same launches with the same blocks. Their grids are the
// source's own, in terms of the pieces' counters. Unless `shape` is then proved, the result is not
// the program.
std::vector<Instance> Unfold(const Program& program,
                             const std::vector<std::vector<schedule::Segment>>& cuts,
                             Ledger& ledger);

}  // namespace doorbell::verify
