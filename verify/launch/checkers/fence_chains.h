// The two ends of a handoff: the fence between an access and a signal, and the fence between the
// sight of that signal and another access.
//
//     thread 5   store    BAR                       thread 0   atomic   CCTL   BAR
//     thread 0            BAR   MEMBAR   atomic     thread 5                   BAR   load
//
// The PTX manual wants each fence in the thread of its atomic, as here. Barriers carry the order
// to and from the rest of the block. Much real code instead fences in the thread of the access, on
// the far side of the barrier. That is enough if both fences are sequential, as __threadfence is:
// all such fences have one order, and the reader's cannot be the earlier, since it would then put
// the reading atomic before the one whose value it has read.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "program/expr/expr.h"
#include "verify/launch/checkers/leaders.h"
#include "verify/trace/clock.h"
#include "verify/trace/events.h"

namespace doorbell::verify {

// Which fences count. Both ends of a handoff must have the same kind.
enum class Fencing {
  kNone,          // None is needed, as between an atomic and what follows the sight of it.
  kBesideAtomic,  // Those in the thread of the atomic.
  kSequential,    // Those that are sequential.
};

// A thread has made a strong read, whose value has passed a test.
struct Sighting {
  const Access* read;
  const LoopEnd* wait;  // The loop that ends only once the test is passed, if it is in one.
  Expr happened;        // From Leaders::In.
};

class FenceChains {
 public:
  // `actor` makes the atomics. `scope` is that of the threads which are to be ordered.
  FenceChains(const Leaders& leaders, Actor actor, Strength scope);

  // What a thread that makes `access` has seen by `read`. `passes` is the test of its value.
  std::optional<Sighting> SightingOf(const Access& read, const Expr& passes,
                                     const Access& access) const;

  // Both are conditions on the thread of `access`, as Leaders::In has it. The first takes `signal`
  // to be made, in the same trip of the loops that the two share.
  Expr Releases(const Access& access, const Access& signal, Fencing fencing) const;
  Expr Acquires(const Sighting& sighting, const Access& access, Fencing fencing) const;

  const Actor& actor() const { return actor_; }

 private:
  // A place in the code, in one thread of the block.
  struct Moment {
    const void* event;  // Its address gives its order.
    const std::vector<Variable>& loops;
    Expr phase;
    Actor actor;
  };

  template <typename Made>
  Moment MomentOf(const Made& event, const Actor& actor) const {
    return {&event, event.loops, leaders_.In(actor, event.clock[kPhase]), actor};
  }
  Expr IsBefore(const Moment& first, const Moment& second) const;
  // Whether a fence that has the scope in `half` lies between the two.
  Expr IsFenced(const Moment& first, const Moment& second, Strength Fence::*half,
                Fencing fencing) const;
  bool FencesWhileWaiting(const Sighting& sighting, Fencing fencing) const;

  const Leaders& leaders_;
  Actor actor_;
  Strength scope_;
  std::vector<const Fence*> fences_;
};

// Whether the loops of `outer` are the outermost of those of `inner`.
bool Encloses(const std::vector<Variable>& outer, const std::vector<Variable>& inner);

}  // namespace doorbell::verify
