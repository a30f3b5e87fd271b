#include "verify/launch/checkers/coverage.h"

#include <algorithm>

#include "base/int.h"
#include "encoder/sass/effects.h"
#include "encoder/sass/guesses.h"
#include "encoder/sass/operands.h"
#include "program/expr/expr.h"
#include "program/obligation_kind.h"
#include "verify/launch/checkers/footprint.h"
#include "verify/ledger/evidence.h"
#include "verify/solve/cases.h"
#include "verify/solve/witness.h"
#include "verify/trace/second_thread.h"
#include "verify/trace/summary.h"

namespace doorbell::verify {
namespace {

// A store, with the digits that a witness may choose and the values of any others.
struct Candidate {
  const Access* store;
  std::vector<Variable> digits;
  Substitution fixed;
  // Whether the store comes in time, given the witness.
  std::function<Expr(const Substitution&)> is_in_time = [](const Substitution&) { return 1; };
};

// A loop that follows its remainder starts where that left off, which differs by thread. So once
// the thread is guessed, its trip is worked out again.
void CorrectTrip(const Access& store, const Expr& offset, const Expr& target,
                 Substitution& witness) {
  if (store.loops.empty() || offset.IsAffine() || !witness.contains(store.loops.back())) return;
  const Variable& trip = store.loops.back();
  const Int stride = offset.CoefficientOf(trip);
  if (stride <= 0) return;
  witness[trip] = 0;
  witness[trip] = (target - offset.Substitute(witness)) / stride;
}

// True if one of the stores writes byte `target`.
Expr Covered(std::vector<Candidate> candidates, const Expr& target) {
  // Stores that differ by a constant share the witness of the lowest. A few may each have their own
  // as well, since they may fill different arrays.
  constexpr size_t kFew = 8;
  std::ranges::stable_sort(candidates, {},
                           [](const Candidate& c) { return c.store->offset.constant(); });
  std::map<std::vector<Variable>, std::map<Expr, Substitution, ExprOrder>> witnesses;
  const Interval wanted = target.Range();
  std::vector<Expr> ways;
  for (const Candidate& candidate : candidates) {
    const Access* store = candidate.store;
    const std::vector<Variable>& digits = candidate.digits;
    const Substitution& fixed = candidate.fixed;
    const Expr offset = store->offset.Substitute(fixed);
    const auto [entry, is_lowest] = witnesses[digits].try_emplace(offset - offset.constant());
    // The target may mention the digits' names, so it goes in after they are replaced.
    const auto propose = [&](Substitution witness) {
      const auto [least, most] = store->offset.Range();
      if (!wanted.Meets({least, most + store->width - 1})) return;
      witness.insert(fixed.begin(), fixed.end());
      ways.push_back(
          All({AtWitness(store->sure_guard, witness), candidate.is_in_time(witness),
               Between(0, target - store->offset.Substitute(witness), store->width - 1)}));
    };
    if (!is_lowest) propose(entry->second);
    if (!is_lowest && (candidates.size() > kFew || store->space == Space::kGlobal)) continue;
    Substitution own = ThreadWitness(offset, store->sure_guard, target, digits);
    CorrectTrip(*store, offset, target, own);
    propose(own);
    if (is_lowest) entry->second = std::move(own);
  }
  return Any(ways);
}

// The phase of `store` in the thread and trip of `witness`, whose unknowns are not the reader's.
Expr PhaseAt(const Summary& summary, const Access& store, const Substitution& witness) {
  std::vector<Variable> digits;
  for (const auto& [digit, value] : witness) digits.push_back(digit);
  SecondThread writer(summary, digits, SharedBy::kBlock);
  Substitution values;
  for (size_t i = 0; i < digits.size(); ++i) values[writer.digits()[i]] = witness.at(digits[i]);
  return writer(summary.SurePhaseOf(store)).Substitute(values);
}

// The stores of the reader's block that come before it in the order of the code, or in the trip
// before. With no race, they then come before it in time, unless the reader has skipped a barrier.
std::vector<Candidate> StoresBefore(const Summary& summary, const Access& read) {
  std::vector<Candidate> candidates;
  for (const Access& store : summary.trace.accesses) {
    if (store.space != read.space || store.source != read.source || store.sure_guard.Is(0)) {
      continue;
    }
    const auto inner = std::ranges::mismatch(store.loops, read.loops).in1;
    const std::vector<Variable> digits = Joined({inner, store.loops.end()}, summary.thread_digits);
    const auto is_repeat = [&](const Candidate& c) {
      return c.store->offset == store.offset && c.store->sure_guard == store.sure_guard &&
             c.store->width == store.width && c.store->loops == store.loops && c.fixed.empty();
    };
    if (&store < &read && std::ranges::none_of(candidates, is_repeat)) {
      candidates.push_back({&store, digits});
    }
    if (inner == store.loops.begin()) continue;
    const Variable& trip = *std::prev(inner);
    if (&store > &read || store.offset.Variables().contains(trip)) {
      candidates.push_back({&store, digits, {{trip, Expr(trip) - 1}}});
    }
  }
  SecondThread other(summary, summary.thread_digits, SharedBy::kBlock);
  const bool keep_in_step = std::ranges::all_of(summary.trace.collectives, [&](const auto& made) {
    return made.needs != Collective::Needs::kBlock || other(made.guard) == made.guard;
  });
  for (Candidate& candidate : candidates) {
    // Two strong accesses do not race, so only a barrier puts them in order.
    const bool needs_barrier = read.IsStrong() && candidate.store->IsStrong();
    if (keep_in_step && !needs_barrier) continue;
    candidate.is_in_time = [&summary, &read, needs_barrier,
                            store = candidate.store](const Substitution& witness) {
      return LessEqual(PhaseAt(summary, *store, witness) + (needs_barrier ? 1 : 0),
                       read.clock.phase);
    };
  }
  return candidates;
}

// When `read` takes a byte that is not shown to be written.
Expr Uncovered(const Summary& summary, const Access& read, const Expr& byte) {
  std::vector<Expr> by_itself;
  for (const Access& store : summary.trace.accesses) {
    if (&store == &read) break;
    const bool is_around = std::ranges::mismatch(store.loops, read.loops).in1 == store.loops.end();
    if (store.touch != Touch::kWrite || store.space != read.space || store.source != read.source ||
        !is_around) {
      continue;
    }
    // Its unknowns are the reader's own only in the same thread and trip.
    if ((read.offset - store.offset).IsConstant()) {
      by_itself.push_back(All({store.guard, Between(0, byte - store.offset, store.width - 1)}));
    }
  }
  return All({read.guard, Not(Any(by_itself)), Not(Covered(StoresBefore(summary, read), byte))});
}

Expr SomeByteOf(const Access& read) { return read.offset + Variable("byte", read.used); }

// Replays every thread of the block, to see that none writes `byte` in time for the read.
std::optional<Explanation> ExplainUnwritten(const SummarisedLaunch& launch, const Access& read,
                                            Int byte, const Assignment& values) {
  // An atomic on part of a word swaps all of it, and leaves the rest as it was, written or not.
  const bool swaps = sass::GuessesForSwap(launch.kernel.code, read.instruction) ||
                     (read.touch == Touch::kAtomic &&
                      launch.kernel.code[read.instruction]->atomic >= sass::kAtomicCas);
  const Interval bytes = swaps ? Interval{byte / 4 * 4, byte / 4 * 4 + 3} : Interval{byte, byte};
  const auto may_write = [&](const Access& made) {
    return made.space == Space::kShared && made.touch == Touch::kWrite &&
           !All({LessEqual(made.offset, bytes.most), Less(bytes.least, made.offset + made.width)})
                .Is(0);
  };
  const Int within = byte - read.offset.Evaluate(values);
  if (!read.used.Contains(within) || launch.graph.may_signal) return std::nullopt;
  const std::optional<Trace> own = launch.ReplayUpTo(read, values);
  if (!own || std::ranges::any_of(own->accesses, may_write)) {
    return std::nullopt;
  }
  const Int phase = read.clock.phase.Evaluate(values);
  // Another thread's store in the same phase is a race, unless a barrier of the warp orders it.
  const bool warps_meet =
      launch.summary.trace.has_partial_syncs || !own->accesses.back().clock.warp_phase.Is(0);
  const auto too_late = [&](const Access& made) {
    return made.clock.phase.Range().least >= phase + (warps_meet ? 1 : 0);
  };
  const std::vector<Variable>& digits = launch.summary.thread_digits;
  for (Int thread = 0; thread < CountCases(digits); thread += 1) {
    Assignment others = NthCase(digits, thread);
    others.insert(values.begin(), values.end());  // The same block and iteration.
    const std::optional<Trace> trace = launch.Replay(
        others, [&](const Access& made) { return made.guard.Is(1) && too_late(made); });
    if (!trace || std::ranges::any_of(trace->accesses, [&](const Access& made) {
          return !too_late(made) && may_write(made);
        })) {
      return std::nullopt;
    }
  }
  Evidence evidence = launch.EvidenceOf(read, values);
  evidence.unwritten = byte;
  return Explanation(
      fmt::format("{}, but byte {} has not been written", launch.Describe(read, values), byte),
      evidence);
}

bool CheckByWitness(const SummarisedLaunch& launch, Prover& prover) {
  const Summary& summary = launch.summary;
  bool proved = true;
  for (const Access& read : summary.trace.accesses) {
    if (read.space != Space::kShared || !read.Reads()) continue;
    const Expr byte = SomeByteOf(read);
    const auto explain = [&](const Assignment& values) {
      return ExplainUnwritten(launch, read, byte.Evaluate(values), values);
    };
    proved &= prover.Decide(ObligationKind::kInitialized, launch.instance.place,
                            Uncovered(summary, read, byte), explain, summary.DigitsOf(read),
                            launch.kernel.Describe(read.instruction));
  }
  return proved;
}

}  // namespace

bool WritesWholeSlice(const SummarisedLaunch& launch, size_t argument, Solver& solver) {
  const Summary& summary = launch.summary;
  std::vector<Candidate> stores;
  for (const Access& access : summary.trace.accesses) {
    if (access.space == Space::kGlobal && access.source == argument && !access.sure_guard.Is(0)) {
      stores.push_back({&access, summary.DigitsOf(access)});
    }
  }
  const Expr& bytes = launch.instance.arguments[argument].bound->bytes;
  const Variable byte("byte", {0, std::max<Int>(bytes.Range().most, 1) - 1});
  return solver.IsImpossible(
      All({launch.instance.place.context.reached, Less(byte, bytes), Not(Covered(stores, byte))}));
}

std::vector<const Access*> ReadsFromBefore(const SummarisedLaunch& launch, size_t argument,
                                           Solver& solver) {
  std::vector<const Access*> reads;
  bool has_stored = false;
  for (const Access& access : launch.summary.trace.accesses) {
    if (access.space != Space::kGlobal || access.source != argument) continue;
    has_stored |= access.touch == Touch::kWrite;
    if (!access.Reads()) continue;
    if (!has_stored ||
        !solver.IsPlainlyImpossible(Uncovered(launch.summary, access, SomeByteOf(access)))) {
      reads.push_back(&access);
    }
  }
  return reads;
}

bool CheckSharedInitialized(const SummarisedLaunch& launch, Prover& prover) {
  bool proved = false;
  const auto unknown = prover.WhyUnknown([&] { proved = CheckByWitness(launch, prover); });
  if (!unknown) return proved;
  const Place& place = launch.instance.place;
  const std::optional<UnwrittenRead> walked = FindUnwrittenShared(launch);
  if (walked && walked->read == nullptr) {
    prover.NoteMethod(fmt::format(
        "that the launch on line {} writes shared memory in time was shown by walking its threads",
        place.location.line));
    return true;
  }
  auto message =
      walked ? ExplainUnwritten(launch, *walked->read, walked->byte, walked->values) : std::nullopt;
  if (!message) {
    prover.Unknown(ObligationKind::kInitialized, place, *unknown);
    return false;
  }
  return prover.Decide(ObligationKind::kInitialized, place, 1,
                       [&](const Assignment&) { return message; });
}

}  // namespace doorbell::verify
