// Shows by algebra that each byte has one owner: that any two executions of some accesses which
// touch one byte are by one block, or by one thread. Its cost follows the number of accesses, not
// of pairs.
//
// A *key* is an expression for each access, such that those two executions give it one value. The
// first key is the byte. For `y[(i % 24) * 100 + i / 24]`, where i = 256 block + thread < 2400:
//
//     key   100 (i % 24) + i / 24      The byte's word.
//     keys  i % 24  and  i / 24        Split: under the guard, i / 24 spans less than 100.
//     key   256 block + thread         Join: the first, plus 24 times the second.
//     keys  block  and  thread         Split. So both executions are by one thread.
//
// Each step is sound whatever suggested it. Multiples of keys add up to a key. A value on which the
// two are known to agree may be taken off one. And if `radix * high + low` is a key, where two lows
// that differ by a multiple of `radix` must be equal, then `high` and `low` are keys.
#pragma once

#include <vector>

#include "program/expr/expr.h"
#include "verify/solve/solver.h"
#include "verify/trace/events.h"
#include "verify/trace/trace.h"

namespace doorbell::verify {

struct PlacedAccess {
  const Access* access;
  Expr gap = 0;  // Added to its offset, so that all count from one origin.
};

// What a byte tells of the thread that touches it.
struct Owner {
  std::vector<Variable> digits;  // Those of its block and thread that the byte settles.
  bool is_one_block = false;
  bool is_one_thread = false;
};

// The accesses are all to shared memory, or none is. `premise` is a fact about the launch's
// iterations. With `within_phases`, two threads of a block count only if they are in one phase.
Owner FindOwner(const Trace& trace, const std::vector<PlacedAccess>& accesses, const Expr& premise,
                bool within_phases, Solver& solver);

}  // namespace doorbell::verify
