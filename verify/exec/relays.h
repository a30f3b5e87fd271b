// Indices, counts and pointers that pass through shared memory or the stack. In
//
//     if (threadIdx.x == 0) first = starts[blockIdx.x];    picks[threadIdx.x] = Choose() % 100;
//     __syncthreads();
//     ... x[first + picks[j]] ...
//
// the load of `first` is guessed to give exactly starts[blockIdx.x], and that of `picks[j]` to give
// something in 0..99. A trace is made with the guesses, and then each is checked against every
// store in that trace that may touch the word. One that fails is weakened: from a value to a range,
// to a wider range, to nothing.
//
// A trace that bears out its own guesses is right. Take the first load of a real run that gives
// something else. Until then the trace describes the run, so the store that it read from is one of
// those checked, and it stored what was guessed. So the load read from no store at all. For the
// stack, Feeders rules that out. For shared memory it is a read of unwritten bytes that the trace
// describes, and `initialized` is not proved.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "base/bytes.h"
#include "base/int.h"
#include "program/expr/expr.h"
#include "verify/exec/feeders.h"
#include "verify/exec/thread.h"
#include "verify/trace/events.h"
#include "verify/trace/launch_inputs.h"
#include "verify/trace/trace.h"

namespace doorbell::verify {

class Relays {
 public:
  // One word of the load in hand, or all of a narrower load.
  struct Word {
    Space space;
    Expr offset;  // Of the whole load.
    int index;
    int bytes;
    SharedBy scope;  // Who agrees on its value.
  };
  struct Outcome {
    bool holds = true;         // The trace bears out all the guesses that it was made with.
    bool has_changed = false;  // Another trace would be made with other guesses.
  };

  // Before each try at the trace.
  void Begin();
  // Congruent to the word. That is `unknown` unless there is a guess. The load must have one event,
  // which gets the value among its `loaded`.
  Expr Load(Thread& thread, const Word& word, const Expr& unknown);

  // Takes up the loads of `trace` that seem to matter, or all if an obstacle has cut it short.
  // Returns whether there are any. Later traces must have the `stored` of every store.
  bool TakeUp(const Trace& trace, const LaunchInputs& launch, bool is_cut_short);
  Outcome Revise(const Trace& trace, Rationed& solver);
  // Whether the latest trace was made with any guess.
  bool HasGuessed() const;

 private:
  using Key = std::pair<size_t, int>;  // An instruction, and a word of its result.
  struct Guess {
    bool may_be_exact = true;
    bool is_exact_in_trials = true;
    std::optional<Interval> range;
    int widenings = 0;
    // In the latest try:
    bool was_exact = false;
    std::vector<Expr> in_trials;  // The values that it gave where no event records them.
  };

  std::optional<Expr> Guessed(Thread& thread, const Word& word, Guess& guess);
  // Adds the loads that gave `variables`, or anything that those depend on.
  bool TakeUpSources(const Trace& trace, const std::set<Variable>& variables);
  Outcome ReviseOne(const Trace& trace, const Key& key, Rationed& solver);
  // Returns whether it changed.
  bool ReviseRange(const std::vector<Feeders>& loads, int bytes, Guess& guess) const;

  std::map<Key, Guess> guesses_;
  std::map<Variable, Key> unguessed_;  // The values of the latest try for which there was no guess.
};

}  // namespace doorbell::verify
