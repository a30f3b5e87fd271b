// What a thread's fences and atomics mean for the order of memory.
#pragma once

#include <optional>

#include "encoder/sass/instruction.h"
#include "verify/cfg/graph.h"
#include "verify/exec/thread.h"
#include "verify/trace/events.h"

namespace doorbell::verify {

// For the instruction in hand, a MEMBAR or a CCTL.
void RecordFence(Thread& thread);

// Both are for an atomic, and give its field of Access.
int PackedWidthOf(const sass::Instruction& in);
std::optional<Update> UpdateOf(Thread& thread);

// `swap` is about to be recorded at `node`. A load of the same bytes that only made its first guess
// becomes as strong as it is: see cfg/first_guesses.h.
void StrengthenFirstGuess(Thread& thread, const FlowGraph::Node& node, const Access& swap);

}  // namespace doorbell::verify
