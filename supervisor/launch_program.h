// One launch of a running program, as a program that the verifier takes. Each allocation is a state
// or an input that may hold anything, and each pointer may reach all of its own. In a plan's words:
//
//   state arg0 : i32[1024]
//   k<<<4, 256>>>(arg0 at 0, arg0 at 512, 1024)
#pragma once

#include "base/bytes.h"
#include "encoder/cubin/module.h"
#include "program/program.h"
#include "program/supervision/messages.h"
#include "program/target/target.h"

namespace doorbell::supervisor {

// The first buffers are the question's allocations, in order. Throws Error.
Program ProgramOf(const supervision::LaunchQuestion& question, const Module& module,
                  const Bytes& cubin, const Target& target);

}  // namespace doorbell::supervisor
