#pragma once

#include "program/program.h"
#include "schedule/tree.h"

namespace doorbell::schedule {

// Keeps each loop rolled if it can, peeling its ends or widening it by its period, and otherwise
// unrolls it. A loop too long to unroll is rolled from its first iterations all the same, for the
// verifier to prove or to find the iteration that differs.
Schedule Roll(const Program& program);

}  // namespace doorbell::schedule
