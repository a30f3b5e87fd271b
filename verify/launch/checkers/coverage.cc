#include "verify/launch/checkers/coverage.h"

#include <algorithm>

#include "base/int.h"
#include "program/expr/expr.h"
#include "program/verdict.h"
#include "verify/launch/checkers/footprint.h"
#include "verify/ledger/phrase.h"
#include "verify/ledger/place.h"
#include "verify/ledger/result.h"
#include "verify/solve/bisect.h"
#include "verify/solve/cases.h"
#include "verify/solve/witness.h"
#include "verify/trace/clock.h"
#include "verify/trace/second_thread.h"
#include "verify/trace/threads.h"
#include "verify/trace/trace.h"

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

// ptxas may run a loop's leftover trips before its unrolled body, which then starts at an offset
// that differs by thread. So once the thread is guessed, its trip is worked out again.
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

// The phase of `store` in the thread and trip of `witness`, whose opaque values are not the
// reader's.
Expr PhaseAt(const Trace& trace, const Access& store, const Substitution& witness) {
  std::vector<Variable> digits;
  for (const auto& [digit, value] : witness) digits.push_back(digit);
  SecondThread writer(trace, digits, SharedBy::kBlock);
  Substitution values;
  for (size_t i = 0; i < digits.size(); ++i) values[writer.digits()[i]] = witness.at(digits[i]);
  return writer(trace.SurePhaseOf(store)).Substitute(values);
}

// The stores of the reader's block that come before it in the order of the code, or in the trip
// before. With no race, they then come before it in time, unless the reader has skipped a barrier.
std::vector<Candidate> StoresBefore(const Trace& trace, const Access& read) {
  std::vector<Candidate> candidates;
  for (const Access& store : trace.accesses()) {
    if (store.space != read.space || store.source != read.source || store.sure_guard.Is(0)) {
      continue;
    }
    const auto inner = std::ranges::mismatch(store.loops, read.loops).in1;
    const std::vector<Variable> digits =
        Joined({inner, store.loops.end()}, trace.threads.thread_digits);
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
  SecondThread other(trace, trace.threads.thread_digits, SharedBy::kBlock);
  const bool keep_in_step = std::ranges::all_of(trace.collectives(), [&](const Collective& made) {
    return made.needs != Collective::Needs::kBlock || other(made.guard) == made.guard;
  });
  for (Candidate& candidate : candidates) {
    // Two strong accesses do not race, so only a barrier puts them in order.
    const bool needs_barrier = read.IsStrong() && candidate.store->IsStrong();
    if (keep_in_step && !needs_barrier) continue;
    candidate.is_in_time = [&trace, &read, needs_barrier,
                            store = candidate.store](const Substitution& witness) {
      return LessEqual(PhaseAt(trace, *store, witness) + (needs_barrier ? 1 : 0),
                       read.clock[kPhase]);
    };
  }
  return candidates;
}

// When `read` takes a byte that is not shown to be written.
Expr Uncovered(const Trace& trace, const Access& read, const Expr& byte) {
  std::vector<Expr> by_itself;
  for (const Access& store : trace.accesses()) {
    if (&store == &read) break;
    const bool is_around = std::ranges::mismatch(store.loops, read.loops).in1 == store.loops.end();
    if (store.touch != Touch::kWrite || store.space != read.space || store.source != read.source ||
        !is_around) {
      continue;
    }
    // A store by the reader itself, in the same trip, shares its opaque values.
    if ((read.offset - store.offset).IsConstant()) {
      by_itself.push_back(All({store.guard, Between(0, byte - store.offset, store.width - 1)}));
    }
  }
  return All({read.guard, Not(Any(by_itself)), Not(Covered(StoresBefore(trace, read), byte))});
}

Expr SomeByteOf(const Access& read) { return read.offset + Variable("byte", read.used); }

// Replays every thread of the block, to see that none writes `byte` in time for the read.
std::optional<Explanation> ExplainUnwritten(const TracedLaunch& launch, const Access& read,
                                            Int byte, const Assignment& values) {
  // An atomic on part of a word swaps all of it, and leaves the rest as it was, written or not.
  const bool swaps = read.guesses_for_swap || read.swaps;
  const Interval bytes = swaps ? Interval{byte / 4 * 4, byte / 4 * 4 + 3} : Interval{byte, byte};
  const auto may_write = [&](const Access& made) {
    return made.space == Space::kShared && made.touch == Touch::kWrite &&
           !All({LessEqual(made.offset, bytes.most), Less(bytes.least, made.offset + made.width)})
                .Is(0);
  };
  const Int within = byte - read.offset.Evaluate(values);
  if (!read.used.Contains(within) || launch.trace.may_signal) return std::nullopt;
  const std::optional<Trace> own = launch.ReplayUpTo(read, values);
  if (!own || std::ranges::any_of(own->accesses(), may_write)) {
    return std::nullopt;
  }
  const Int phase = read.clock[kPhase].Evaluate(values);
  // Another thread's store in the same phase is a race, unless a barrier of the warp orders it.
  const bool warps_meet =
      launch.trace.has_partial_syncs || !own->accesses().back().get().clock[kWarpPhase].Is(0);
  const auto too_late = [&](const Access& made) {
    return made.clock[kPhase].Range().least >= phase + (warps_meet ? 1 : 0);
  };
  const std::vector<Variable>& digits = launch.trace.threads.thread_digits;
  for (Int thread = 0; thread < CountCases(digits); thread += 1) {
    Assignment others = NthCase(digits, thread);
    others.insert(values.begin(), values.end());  // The same block and iteration.
    const std::optional<Trace> trace = launch.Replay(
        others, [&](const Access& made) { return made.guard.Is(1) && too_late(made); });
    if (!trace || std::ranges::any_of(trace->accesses(), [&](const Access& made) {
          return !too_late(made) && may_write(made);
        })) {
      return std::nullopt;
    }
  }
  Explanation why = launch.Blame(
      read, values,
      Say("{}, but byte {} has not been written", launch.Describe(read, values), byte));
  why.evidence->unwritten = byte;
  return why;
}

Result CheckByWitness(const TracedLaunch& launch, Proof proof) {
  const Trace& trace = launch.trace;

  for (const Access& read : trace.accesses()) {
    if (read.space != Space::kShared || !read.Reads()) continue;
    const Expr byte = SomeByteOf(read);
    const auto explain = [&](const Assignment& values) {
      return ExplainUnwritten(launch, read, byte.Evaluate(values), values);
    };
    proof.Decide(Uncovered(trace, read, byte), explain, trace.DigitsOf(read),
                 launch.trace.Describe(read.instruction));
  }
  return proof.Conclude();
}

}  // namespace

bool WritesWholeSlice(const TracedLaunch& launch, size_t argument, Solver& solver) {
  const Trace& trace = launch.trace;
  std::vector<Candidate> stores;
  for (const Access& access : trace.accesses()) {
    if (access.space == Space::kGlobal && access.source == argument && !access.sure_guard.Is(0)) {
      stores.push_back({&access, trace.DigitsOf(access)});
    }
  }
  const Expr& bytes = launch.inputs.arguments[argument].bound->bytes;
  const Variable byte("byte", {0, std::max<Int>(bytes.Range().most, 1) - 1});
  return solver.IsImpossible(
      All({launch.inputs.iterations.reached, Less(byte, bytes), Not(Covered(stores, byte))}));
}

std::vector<const Access*> ReadsFromBefore(const TracedLaunch& launch, size_t argument,
                                           Solver& solver) {
  std::vector<const Access*> reads;
  bool has_stored = false;
  for (const Access& access : launch.trace.accesses()) {
    if (access.space != Space::kGlobal || access.source != argument) continue;
    has_stored |= access.touch == Touch::kWrite;
    if (!access.Reads()) continue;
    if (!has_stored ||
        !solver.IsPlainlyImpossible(Uncovered(launch.trace, access, SomeByteOf(access)))) {
      reads.push_back(&access);
    }
  }
  return reads;
}

Result CheckSharedInitialized(const TracedLaunch& launch, Proof proof) {
  Result by_witness = CheckByWitness(launch, proof);
  if (by_witness.verdict != Verdict::kUnknown) return by_witness;
  const std::optional<UnwrittenRead> walked = FindUnwrittenShared(launch);
  if (!walked) return by_witness;
  if (walked->read == nullptr) {
    Result proved = Result::Proved();
    proved.method = Say(
        "that the launch on line {} writes shared memory in time was shown by walking its threads",
        Phrase::Line());
    return proved;
  }
  auto why = ExplainUnwritten(launch, *walked->read, walked->byte, walked->values);
  if (!why) return by_witness;
  // It fails in every iteration, so the solver has only to find the first.
  proof.Decide(1, [&](const Assignment&) { return why; });
  return proof.Conclude();
}

std::optional<Explanation> FindReader(const TracedLaunch& launch, size_t argument, Int byte,
                                      bool may_write_it, Solver& solver) {
  const auto is_store = [](const Access& made) {
    return made.space == Space::kGlobal && made.touch == Touch::kWrite;
  };
  for (const Access& access : launch.trace.accesses()) {
    if (access.space != Space::kGlobal || !access.Reads() || access.source != argument) continue;
    const Expr reads_it =
        All({access.guard, Between(access.used.least, byte - access.offset, access.used.most)});
    const Answer thread = solver.Find(reads_it, {}, launch.trace.DigitsOf(access));
    if (thread.status != Answer::kFound) continue;
    const std::optional<Trace> run = launch.ReplayUpTo(access, thread.values);
    if (!run) continue;
    // The launch may have written it first: in this thread, or in another before a barrier.
    const Clock clock = run->accesses().back().get().clock;
    if (may_write_it &&
        (launch.trace.may_signal || !clock[kPhase].Is(0) || !clock[kWarpPhase].Is(0) ||
         std::ranges::any_of(run->accesses(), is_store))) {
      continue;
    }
    Explanation why = launch.Blame(access, thread.values, launch.Describe(access, thread.values));
    why.evidence->unwritten = byte;
    return why;
  }
  return std::nullopt;
}

}  // namespace doorbell::verify
