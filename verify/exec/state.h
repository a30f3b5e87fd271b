// What a thread holds at one place in its code, over all the paths that lead there.
#pragma once

#include "encoder/sass/instruction.h"
#include "encoder/sass/operands.h"
#include "encoder/sass/spare_words.h"
#include "program/expr/expr.h"
#include "verify/cfg/graph.h"
#include "verify/exec/opaque_values.h"
#include "verify/exec/path_conditions.h"
#include "verify/trace/trace.h"

namespace doorbell::verify {

using sass::RegisterId;

// The parts of a Clock are held as if they were registers, but exactly.
enum ClockPart { kPhase, kWarpPhase, kGroups, kLanded, kPublished, kWarpPublished, kClockParts };
constexpr RegisterId IdOf(ClockPart part) { return {sass::Operand::Kind::kNone, part}; }
constexpr bool IsClock(const RegisterId& id) { return id.file == sass::Operand::Kind::kNone; }

struct State {
  using Apart = std::set<Expr, ExprOrder>;
  struct Convergence {
    Apart apart;
    // Over the whole kernel: the threads that it gathers, and those that have broken away.
    PathConditions::Id entered;
    PathConditions::Id left = PathConditions::kNever;
  };

  State();
  Clock clock() const;

  // Each an exact integer that is congruent to the register's 32 bits; for a predicate, 1 or 0.
  std::map<RegisterId, Expr> registers;
  PathConditions::Id reach = PathConditions::kAlways;  // From the top of the innermost loop.
  Apart apart;  // Lanes that are here and differ in one of these may not be here together.
  std::map<int64_t, Convergence> converging;      // By convergence barrier, as it was at the BSSY.
  sass::Carried<PathConditions::Id> spare_words;  // Each by its place among the trace's accesses.
};

// The paths of `states` exclude each other. Only the `needed` registers are kept.
State Merge(std::vector<State> states, const RegisterSet& needed, PathConditions& paths,
            OpaqueValues& opaque);

}  // namespace doorbell::verify
