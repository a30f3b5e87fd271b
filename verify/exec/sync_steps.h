// The instructions with which threads meet: barriers, convergence, shuffles and matrix products.
#pragma once

#include "program/expr/expr.h"
#include "verify/cfg/kernel.h"
#include "verify/exec/thread.h"
#include "verify/trace/clock.h"

namespace doorbell::verify {

// Each does the thread's instruction in hand, which is of that sass::OpClass. They throw Obstacle.
void StepAcrossWarp(Thread& thread, bool result_is_needed);
void StepConvergence(Thread& thread, bool result_is_needed);
void StepBarrier(Thread& thread, bool result_is_needed);
void StepIdle(Thread& thread);

// Records that the instruction in hand needs all 32 lanes together.
void NeedWholeWarp(Thread& thread);

// What BRA.DIV and BRA.CONV find of the lanes that they name.
struct Divergence {
  Expr is_diverged;
  Expr mask;
};
// Unless it `is_sure`, a guard may fail in some lane, which counts as divergence.
Divergence TestDivergence(Thread& thread, bool is_sure);

// The counters that the kernel's code can move.
std::vector<Counter> CountersOf(const Kernel& kernel);

}  // namespace doorbell::verify
