// Closed forms for the registers that a kernel's loop changes.
#pragma once

#include "verify/thread.h"

namespace doorbell::verify {

class Induction {
 public:
  // Guesses that each register keeps moving as it did in the first trip.
  Induction(const Thread::State& entry, const Thread::State& after_one_trip,
            const std::set<Thread::RegisterId>& written);

  // At the top of the given trip. A register with no guess left is unconstrained.
  Thread::State StateAt(const Expr& trip, Thread& thread) const;
  // The inductive step. `after` is the state at the bottom of the trip. Returns whether any guess
  // failed, in which case the body must be run again.
  bool GiveUpWrongGuesses(const Expr& trip, const Thread::State& after);
  bool KeepsPhase(const Expr& trip, const Thread::State& after) const;

 private:
  // Bits `shift` and up of start + trip * step.
  struct Guess {
    Expr start;
    Expr step;
    int shift;

    Expr At(const Expr& trip) const {
      return Reduced(Thread::ShiftRight(start + trip * step, shift), 32);
    }
  };

  Thread::State entry_;
  Expr barriers_per_trip_;
  std::map<Thread::RegisterId, std::vector<Guess>> guesses_;  // The last is the one in use.
};

// If a loop's exit test compares something that is `difference` in trip `trial`, the trips at which
// the test may flip.
std::vector<Expr> LastTripGuesses(const std::optional<Expr>& difference, const Variable& trial);

}  // namespace doorbell::verify
