// Follows the words that functions save on the stack. See verify/cfg/saved_words.h.
#pragma once

#include "program/expr/expr.h"
#include "verify/cfg/graph.h"
#include "verify/exec/thread.h"

namespace doorbell::verify {

// Each is for the thread's instruction in hand, whose access starts at `offset` into the stack.
// They throw Obstacle.

// For any write to the stack, made when `condition` holds: it must miss every saved word that is
// still to be restored.
void ExpectToMissSavedWords(Thread& thread, const FlowGraph::Node& node, const Expr& offset,
                            int bytes, const Expr& condition);

// For a node that has saved words.
void SaveOrRestore(Thread& thread, const FlowGraph::Node& node, const Expr& offset);

}  // namespace doorbell::verify
