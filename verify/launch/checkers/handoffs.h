// The order that fences and atomics give to the accesses of a launch, as the PTX manual has it:
//
//     block 3    parts[3] = v;   fence;   atomicAdd(done, 1)
//     block 7                                 atomicAdd(done, 1) gives 23;   fence;   parts[3]
//
// The store comes before the load, since the second atomic has read what the first wrote, directly
// or through other atomics, and each has its fence. Without either fence, or without knowing which
// signal was read, nothing follows. countdowns.h and locks.h know that from the values.
#pragma once

#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "program/expr/expr.h"
#include "verify/launch/checkers/countdowns.h"
#include "verify/launch/checkers/fence_chains.h"
#include "verify/launch/checkers/leaders.h"
#include "verify/launch/checkers/locks.h"
#include "verify/launch/checkers/traced_launch.h"
#include "verify/solve/pattern.h"
#include "verify/solve/solver.h"
#include "verify/trace/events.h"
#include "verify/trace/second_thread.h"
#include "verify/trace/trace.h"

namespace doorbell::verify {

// Whether the code has what it takes to order the two, either way. If not, they may be shown to
// race. It needs no values.
bool MayBeHandedOff(const Trace& trace, const Access& a, const Access& b, bool same_block);

class Handoffs {
 public:
  // The trace must have all values.
  Handoffs(const TracedLaunch& launch, Solver& solver);
  Handoffs(const Handoffs&) = delete;

  // Where `a` and the other thread's `b` are in order, or cannot both be made.
  Expr Orders(const Access& a, const Access& b, SecondThread& other) const;
  // A signal that would order them if its word were known to start at 0, or null.
  const Access* UnclearedSignal(const Access& a, const Access& b) const;

  // Whether each byte that `read` takes has been handed to it by a store of this launch.
  bool IsWrittenBefore(const Access& read) const;
  // The trace, with sure guards for the stores that some last block is sure to make. They say only
  // that the bytes are written by the end of the launch, and not by whom.
  Trace WithStoresOfLastBlocks() const;
  // Whether `write` leaves its bytes 0 by the end of the launch, as a count that is put back does.
  bool IsUndone(const Access& write) const;

 private:
  // What the signals of one countdown or lock mean for one access.
  struct Standing {
    bool is_sent = false;
    std::optional<Expr> address;  // Of the word that is complete, or the lock that is held.
  };

  Standing StandingOf(const Countdown& countdown, const Access& access, Fencing fencing) const;
  Standing StandingOf(const Lock& lock, const Access& access, Fencing fencing) const;
  Expr OrdersBy(const Countdown& countdown, const Access& a, const Access& b,
                SecondThread& other) const;
  Expr OrdersBy(const Lock& lock, const Access& a, const Access& b, SecondThread& other) const;
  // The stores that are sure to be made, and to come before `read` by this countdown.
  std::vector<Pattern> StoresSentTo(const Access& read, const Countdown& countdown,
                                    Fencing fencing) const;

  const TracedLaunch& launch_;
  Leaders leaders_;
  std::vector<Countdown> countdowns_;
  std::vector<Lock> locks_;
  mutable std::map<std::tuple<const void*, const Access*, Fencing>, Standing> standings_;
};

}  // namespace doorbell::verify
