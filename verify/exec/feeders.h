// The stores that may feed one word of a load from shared memory or the stack: any that touches it,
// by any thread that shares the memory. For an exact value, those are left out that come after the
// load or that another store has surely overwritten by then. Only barriers of the block and, on the
// stack, the thread's own order are asked, so nothing here rests on `race`.
#pragma once

#include <optional>
#include <vector>

#include "base/int.h"
#include "program/expr/expr.h"
#include "verify/solve/solver.h"
#include "verify/trace/events.h"
#include "verify/trace/launch_inputs.h"
#include "verify/trace/trace.h"

namespace doorbell::verify {

// Congruent to the bytes that `store` writes from `first` on, as far as the end of that word.
Expr StoredAt(const Access& store, int first);

// Guesses the thread and the trips in which `store` is made at `offset`, for a reader in the loops
// `open`. Those of them that do not move the store along are left at the reader's trip.
Substitution WriterOf(const Trace& trace, const Access& store, const Expr& offset,
                      const std::vector<Variable>& open);

// Asks the solver about one launch, but only so many times. After that everything seems possible.
class Rationed {
 public:
  Rationed(const LaunchInputs& launch, Solver& solver) : launch_(launch), solver_(solver) {}

  bool IsImpossible(const Expr& condition);
  const LaunchInputs& launch() const { return launch_; }

 private:
  const LaunchInputs& launch_;
  Solver& solver_;
  int queries_left_ = 1500;
};

class Feeders {
 public:
  // `load` is one of the trace's events, and has that word among its `loaded`.
  Feeders(const Trace& trace, const Access& load, int word, Rationed& solver);

  // Whether every value that the word may have comes from one of them. It does not if an atomic, a
  // copy or a narrower store may touch it, or if it is of the stack and may not have been written.
  // For shared memory, `initialized` sees to the last.
  bool AreAll() const { return are_all_; }
  // Whether each that the load may see stores the value that the trace takes the load to give.
  bool Agree() const;
  // `range`, grown to hold all that they store, but for values that mention `ignored`. It stays
  // empty if there are none.
  std::optional<Interval> Widen(std::optional<Interval> range, bool is_signed,
                                const std::set<Variable>& ignored = {}) const;
  // What their values mention, under the trace's own names.
  std::set<Variable> Sources() const;

 private:
  struct Feeder {
    Expr meets;  // Where it writes the word that the load reads.
    Expr value;
    std::set<Variable> sources;
    const Access* store;
    Expr phase;  // Its maker's.
  };
  // A store that the load's word surely gets before the load, where `is_made` holds.
  struct Cover {
    const Access* store;
    Expr is_made;
    Expr phase;  // Its maker's.
  };

  void Add(const Access& store);
  bool IsWrittenBefore() const;
  Cover CoverBy(const Access& store) const;
  std::vector<Cover> LatestCovers() const;
  // Where the load cannot see what `feeder` stores.
  Expr IsHidden(const Feeder& feeder, const std::vector<Cover>& covers) const;
  // The greatest that `value` is where `condition` holds, or more. It is at least `floor`.
  Int Greatest(const Expr& value, const Expr& condition, Int floor) const;

  const Trace& trace_;
  const Access& load_;
  Rationed& solver_;
  int bytes_;
  Expr address_;
  Expr taken_;
  bool are_all_ = true;
  std::vector<Feeder> feeders_;
};

}  // namespace doorbell::verify
