#pragma once

#include "program/program.h"
#include "schedule/tree.h"

namespace doorbell::schedule {

// Turns the program's loops into repeats. A loop that does not change by fixed steps is peeled at
// its ends or widened by its period, and failing that is unrolled. If it is too long to unroll, it
// is rolled as its first iterations suggest. The verifier then either proves that guess, or finds
// the iteration that differs.
Schedule Roll(const Program& program);

}  // namespace doorbell::schedule
