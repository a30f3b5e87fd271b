#include "verify/launch/checkers/excuses.h"

#include <algorithm>
#include <string>

#include "verify/launch/checkers/equal_stores.h"
#include "verify/launch/checkers/unequal_stores.h"
#include "verify/solve/bisect.h"
#include "verify/solve/solver.h"
#include "verify/trace/events.h"
#include "verify/trace/trace.h"

namespace doorbell::verify {
namespace {

// The first guess of a compare-and-swap loop may race with other threads' atomics, and do no harm.
bool IsGuessBeside(const Access& load, const Access& other) {
  return other.IsStrong() && load.guesses_for_swap;
}

// An atomic on a half or a byte swaps its whole word, and leaves the rest of that as it was.
bool MayBeNeighbour(const Access& atomic, const Access& other) {
  return (atomic.swaps || atomic.guesses_for_swap) && atomic.width == 4 && other.width < 4;
}

}  // namespace

Expr Excuses::Unexcused(const AccessPair& pair, const Expr& race, SecondThread& other,
                        const Proof& proof, const Substitution& fixed) {
  const bool may_be_ordered = launch_.trace.may_signal && !pair.lasts;
  if (race.Is(0) || !(may_be_ordered || AreBothStores(pair))) return race;
  if (launch_.with_values) {
    if (proof.solver().IsImpossible(All({proof.iterations().reached, race}))) return 0;
    throw NeedsValues();
  }
  Expr rest = race;
  if (may_be_ordered) {
    if (!handoffs_) handoffs_.emplace(launch_, proof.solver());
    rest = All({race, Not(handoffs_->Orders(pair.a, pair.b, other).Substitute(fixed))});
  }
  return AreBothStores(pair) ? UnlessBytesAreEqual(pair, rest, other, proof, fixed) : rest;
}

Expr Excuses::UnlessBytesAreEqual(const AccessPair& pair, const Expr& race, SecondThread& other,
                                  const Proof& proof, const Substitution& fixed) {
  const auto ask = [&](const Expr& query) {
    return proof.solver().FindQuickly(All({proof.iterations().reached, query})).status;
  };
  if (ask(race) == Answer::kNone) return 0;
  Expr unequal = All({race, MayStoreOtherBytes(launch_, pair, other).Substitute(fixed)});
  const Answer::Status status = ask(unequal);
  if (status == Answer::kFound) return unequal;
  // Intricate values must not hide a race. Those of the threads that it names are compared anyway.
  if (status == Answer::kUnknown) return race;
  if (!note_) {
    const std::string& first = launch_.trace.Describe(pair.a.instruction);
    const std::string& second = launch_.trace.Describe(pair.b.instruction);
    note_ =
        Say("threads of the launch on line {} store equal bytes to one place, which is no race: {}",
            Phrase::Line(), first == second ? first : first + ", and " + second);
  }
  return 0;
}

Phrase Excuses::DoubtOfHandoff(const AccessPair& pair) const {
  const Trace& trace = launch_.trace;
  const Phrase both = Say("{} may race with {}", trace.Describe(pair.a.instruction),
                          trace.Describe(pair.b.instruction));
  const Access* signal = handoffs_ ? handoffs_->UnclearedSignal(pair.a, pair.b) : nullptr;
  if (signal == nullptr) {
    return Say("{}: no counter, flag or lock with a fence on each side was shown to order them",
               both);
  }
  if (signal->space != Space::kGlobal) {
    return Say(
        "{}, unless the __device__ variable of {} is 0 at the launch; make it a state, and fill it "
        "with 0 beforehand",
        both, trace.Describe(signal->instruction));
  }
  return Say("{}, unless {} is 0 at the launch; fill it with 0 beforehand", both,
             Phrase::Slice(signal->source));
}

std::optional<Phrase> Excuses::Doubt(const AccessPair& pair, const Assignment& values,
                                     const Assignment& others, const ChosenBytes& chosen) const {
  const Trace& trace = launch_.trace;
  const Access& a = pair.a;
  const Access& b = pair.b;
  const std::string& first = trace.Describe(a.instruction);
  const std::string& second = trace.Describe(b.instruction);
  if (MayBeNeighbour(a, b) || MayBeNeighbour(b, a)) {
    return Say("{} may touch the word of {}, and an atomic on part of a word swaps all of it",
               first, second);
  }
  if ((IsGuessBeside(a, b) || IsGuessBeside(b, a)) && !(a.IsStrong() && b.IsStrong())) {
    return Say(
        "{} may race with {}, and the loaded value may be more than a first guess for a "
        "compare-and-swap; use an atomic load",
        first, second);
  }
  const bool same_block = std::ranges::all_of(trace.threads.ids.block, [&](const Expr& id) {
    return id.Evaluate(values) == id.Evaluate(others);
  });
  if (MayBeHandedOff(trace, a, b, same_block)) return DoubtOfHandoff(pair);
  // A trace that was written by hand has no values, and its stores are taken to differ.
  if (AreBothStores(pair) && launch_.replayer_with_values &&
      !StoreOtherBytes(launch_, pair, values, others, chosen)) {
    return Say(
        "{} and {} may store to one place in two threads, and their bytes were shown neither to be "
        "equal nor to differ",
        first, second);
  }
  return std::nullopt;
}

}  // namespace doorbell::verify
