// Guesses what an address in shared memory or the stack holds, from the stores so far. After
//
//     rows[threadIdx.x] = ids[128 * blockIdx.x + threadIdx.x];
//
// the word at 4 * j seems to be written by thread j, and so to hold ids[128 * blockIdx.x + j]. A
// guess is only ever checked, so a bad one costs a proof and never makes one.
#pragma once

#include <optional>

#include "program/expr/expr.h"
#include "verify/exec/thread.h"
#include "verify/trace/events.h"

namespace doorbell::verify {

// Congruent to the 1, 2 or 4 bytes at `address`. Nothing if no store seems to write a value there
// that this thread can name.
std::optional<Expr> GuessStoredValue(Thread& thread, Space space, const Expr& address, int bytes);

}  // namespace doorbell::verify
