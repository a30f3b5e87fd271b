// The instructions with which threads meet: barriers, convergence barriers and NOP.
#pragma once

#include "program/expr/expr.h"
#include "verify/cfg/kernel.h"
#include "verify/exec/thread.h"
#include "verify/exec/warp_steps.h"
#include "verify/trace/clock.h"

namespace doorbell::verify {

// Each does the thread's instruction in hand, which is of that sass::OpClass. They throw Obstacle.
void StepConvergence(Thread& thread, WarpSteps& warp, bool result_is_needed);
void StepBarrier(Thread& thread, bool result_is_needed);
void StepIdle(Thread& thread);

// Records that the instruction in hand needs all 32 lanes together.
void NeedWholeWarp(Thread& thread);

// The counters that the kernel's code can move.
std::vector<Counter> CountersOf(const Kernel& kernel);

}  // namespace doorbell::verify
