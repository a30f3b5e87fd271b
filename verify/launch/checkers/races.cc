#include "verify/launch/checkers/races.h"

#include <algorithm>
#include <set>

#include "base/int.h"
#include "program/argument.h"
#include "program/expr/expr.h"
#include "program/grid.h"
#include "verify/launch/checkers/happens_before.h"
#include "verify/ledger/evidence.h"
#include "verify/ledger/phrase.h"
#include "verify/ledger/place.h"
#include "verify/ledger/result.h"
#include "verify/solve/bisect.h"
#include "verify/solve/solver.h"
#include "verify/solve/witness.h"
#include "verify/trace/clock.h"
#include "verify/trace/events.h"
#include "verify/trace/launch_inputs.h"
#include "verify/trace/second_thread.h"
#include "verify/trace/threads.h"
#include "verify/trace/trace.h"

namespace doorbell::verify {
namespace {

using Accesses = std::vector<const Access*>;
using Groups = std::map<std::pair<Space, size_t>, Accesses>;  // By space and source.

bool Conflict(const Access& a, const Access& b) {
  return (a.Writes() || b.Writes()) && !(a.IsStrong() && b.IsStrong()) &&
         a.used.least <= a.used.most && b.used.least <= b.used.most;
}

// The accesses to memory that threads share, without repeats.
Groups BySource(const Trace& trace) {
  Groups groups;
  for (const Access& a : trace.accesses()) {
    if (a.space == Space::kLocal || a.space == Space::kConstant) continue;
    Accesses& group = groups[{a.space, a.source}];
    const auto is_same = [&](const Access* b) {
      return a.offset == b->offset && a.guard == b->guard && a.touch == b->touch &&
             a.strength == b->strength && a.used == b->used && a.clock == b->clock &&
             a.loops == b->loops;
    };
    // A repeat that follows a copy is kept: it may meet the copy, which the first did not.
    const auto copy =
        std::find_if(group.rbegin(), group.rend(), [](auto b) { return b->IsAsync(); });
    if (a.IsAsync() || std::none_of(group.rbegin(), copy, is_same)) group.push_back(&a);
  }
  return groups;
}

// Proposes a function from each byte to one thread, and checks that threads touch only their own
// bytes. That takes a query for each access, not for each pair.
bool HasOneOwnerPerByte(const Trace& trace, const Accesses& accesses, Solver& solver) {
  const Access& lowest = **std::ranges::min_element(accesses, {}, [](const Access* a) {
    return std::pair(!a->offset.IsAffine(), a->offset.constant());
  });
  // With an opaque offset, the owner would depend on more than the byte.
  if (!trace.IsKnown(lowest.offset)) return false;
  return std::ranges::all_of(accesses, [&](const Access* access) {
    const Expr byte = access->offset + Variable("byte", {0, access->width - 1});
    const Substitution owner =
        ThreadWitness(lowest.offset, lowest.guard, byte, trace.DigitsOf(lowest));
    return std::ranges::all_of(Joined(trace.threads.block_digits, trace.threads.thread_digits),
                               [&](const Variable& digit) {
                                 return solver.IsPlainlyImpossible(
                                     All({access->guard, Not(Equal(owner.at(digit), digit))}));
                               });
  });
}

// The thread that makes `b`. Shared memory is a block's own.
SecondThread MakerOf(const Trace& trace, const Access& b) {
  return {
      trace,
      b.space == Space::kShared ? Joined(b.loops, trace.threads.thread_digits) : trace.DigitsOf(b),
      SharedBy::kAll};
}

Expr Overlap(const Access& a, const Access& b, const Expr& gap, SecondThread& other) {
  return Between(a.used.least - b.used.most, gap + other(b.offset) - a.offset,
                 a.used.most - b.used.least);
}

// The distance between two accesses, as `length * count + rest`. For a matrix of 5,000 columns that
// may be 20000 * (r - r') + 4 * (c - c').
struct Rows {
  Int length;
  Expr count;
  Expr rest;  // Its constant is at most half a row.
};

// A row's length is guessed to be any coefficient that is not just the next bit of an index.
std::vector<Rows> InRows(const Expr& distance) {
  std::set<Int> strides;
  for (const Term& term : distance.terms()) strides.insert(Abs(term.coefficient));
  std::vector<Rows> ways;
  for (const Int stride : strides) {
    if (stride == *strides.begin() || (stride % 2 == 0 && strides.contains(stride / 2))) continue;
    std::vector<Term> whole = distance.terms();
    std::erase_if(whole, [&](const Term& term) { return term.coefficient % stride != 0; });
    const Expr count = Expr(distance.constant() + stride / 2, std::move(whole)) / stride;
    ways.push_back({stride, count, distance - count * stride});
  }
  return ways;
}

// Whether no whole number of rows brings the distance into `overlap`.
bool FallsBetweenRows(const Rows& rows, Interval overlap) {
  const Interval rest = rows.rest.Range();
  return CeilDiv(overlap.least - rest.most, rows.length) >
         (overlap.most - rest.least) / rows.length;
}

// `race`, with cases that hold always and only steer the solver. By itself Z3 tries the values of r
// and r' in turn, though it would see at once that neither r - r' > 1 nor r - r' < -1 can be. Under
// a grid that follows counters it may stall without them. Elsewhere they are added only where they
// settle a query that a quick try does not.
Expr SteeredByRows(const Expr& race, const std::vector<Rows>& ways, const LaunchInputs& launch,
                   const Proof& proof) {
  if (ways.empty()) return race;
  std::vector<Expr> parts = {race};
  for (const Rows& rows : ways) {
    const Expr& n = rows.count;
    parts.push_back(Any({Less(n, -1), Equal(n, -1), Equal(n, 0), Equal(n, 1), Less(1, n)}));
  }
  const Expr steered = All(parts);
  const auto is_quick = [&](const Expr& query) {
    return proof.solver().FindQuickly(All({launch.iterations.reached, query})).status !=
           Answer::kUnknown;
  };
  const bool helps =
      GridFollowsCounters(launch.grid) || (proof.holds() && !is_quick(race) && is_quick(steered));
  return helps ? steered : race;
}

// The first guess of a compare-and-swap loop may race with other threads' atomics, and do no harm.
bool IsGuessBeside(const Access& load, const Access& other) {
  return other.IsStrong() && load.guesses_for_swap;
}

// `gap` is how far b's slice starts after a's, and `premise` holds wherever they can overlap.
void CheckPair(const TracedLaunch& launch, const HappensBefore& order, const Access& a, bool lasts,
               const Access& b, const Expr& gap, const Expr& premise, Proof& proof) {
  const Trace& trace = launch.trace;
  const bool in_block = a.space == Space::kShared;
  const Interval own = a.offset.Range();
  const Interval theirs = (gap + b.offset).Range();
  if (own.most + a.used.most < theirs.least + b.used.least ||
      theirs.most + b.used.most < own.least + a.used.least) {
    return;
  }
  if (in_block && !lasts && order.AreInOtherPhases(a, b)) return;
  SecondThread other = MakerOf(trace, b);
  const std::vector<Rows> ways =
      in_block ? std::vector<Rows>() : InRows(gap + other(b.offset) - a.offset);
  const Interval window{a.used.least - b.used.most, a.used.most - b.used.least};
  if (std::ranges::any_of(ways, [&](const Rows& rows) { return FallsBetweenRows(rows, window); })) {
    return;
  }
  const Expr overlap = Overlap(a, b, gap, other);
  const Expr violation =
      All({premise, a.guard, other(b.guard), order.Unordered(a, lasts, b, other), overlap});
  const auto explain = [&](const Assignment& values) -> std::optional<Explanation> {
    if (IsGuessBeside(a, b) || IsGuessBeside(b, a)) return std::nullopt;
    const Assignment others = other.View(values);
    ChosenBytes chosen;
    launch.Choose(values, chosen);
    launch.Choose(others, chosen);
    const std::optional<std::string> lack = order.Confirm(a, values, lasts, b, others, chosen);
    if (!lack || !launch.ReplayUpTo(a, values, chosen) || !launch.ReplayUpTo(b, others, chosen)) {
      return std::nullopt;
    }
    Explanation why =
        launch.Blame(a, values,
                     Say("{}, while {}; they overlap, and {}", launch.Describe(a, values),
                         launch.Describe(b, others), *lack));
    Stretch& second = why.evidence->other.emplace(launch.TouchOf(b, others)).stretch;
    second = {second.begin + gap.Evaluate(values), second.end + gap.Evaluate(values)};
    return why;
  };
  const Expr race = All({violation, other.LoadsAgree()});
  proof.Decide(SteeredByRows(race, ways, launch.inputs, proof), explain,
               Joined(trace.DigitsOf(a), other.digits()), launch.trace.Describe(a.instruction));
}

// A copy may read argument `from` at any time until it lands, so no store to argument `to` may
// touch those bytes meanwhile.
void CheckCopiedBytes(const TracedLaunch& launch, const HappensBefore& order,
                      std::pair<Space, size_t> from, std::pair<Space, size_t> to, const Expr& gap,
                      const Expr& premise, Proof& proof) {
  for (const Access& a : launch.trace.accesses()) {
    if (std::pair(a.space, a.source) != from || a.part != Access::Part::kCopySource) {
      continue;
    }
    for (const Access& b : launch.trace.accesses()) {
      if (std::pair(b.space, b.source) != to || !b.Writes()) continue;
      CheckPair(launch, order, a, true, b, gap, premise, proof);
    }
  }
}

// When PTX leaves undefined what `a` does beside `b`, though barriers or their strength would
// otherwise make them safe; and why. One of them writes.
std::pair<Expr, std::string_view> Undefined(const TracedLaunch& launch, const HappensBefore& order,
                                            const Access& a, const Access& b) {
  const Trace& trace = launch.trace;
  const bool is_ordinary = a.width == b.width && a.strength == Strength::kDevice;
  if (a.IsStrong() && (!b.IsStrong() || is_ordinary)) return {};
  SecondThread other = MakerOf(trace, b);
  if (!a.IsStrong()) {
    const Expr is_published = ComesBefore({other(b.clock[kPhase]), other(b.clock[kWarpPhase])},
                                          {a.clock[kPhase], a.clock[kWarpPhase]}, false);
    return {Select(other.Differs(trace.threads.ids.thread), is_published,
                   InOwnOrder(a, b, other, false)),
            "a load through the read-only cache (__ldg, or const __restrict__) need not see what "
            "its own launch has written"};
  }
  if (a.width != b.width) {
    return {order.Unordered(a, false, b, other),
            "atomic or volatile accesses of different widths race"};
  }
  return {other.Differs(trace.threads.ids.block),
          "an atomic access for one block races with another block's"};
}

// Pairs that PTX leaves undefined are `unknown`, never refuted, since no replay can show the harm.
void CheckUndefinedPairs(const TracedLaunch& launch, const HappensBefore& order,
                         std::pair<Space, size_t> from, std::pair<Space, size_t> to,
                         const Expr& gap, const Expr& premise, Proof& proof) {
  const Trace& trace = launch.trace;
  for (const Access& a : trace.accesses()) {
    if (std::pair(a.space, a.source) != from || !(a.IsStrong() || a.uses_read_only_cache)) continue;
    for (const Access& b : trace.accesses()) {
      if (!proof.holds()) return;
      if (std::pair(b.space, b.source) != to || !(a.Writes() || b.Writes())) continue;
      const auto [when, why] = Undefined(launch, order, a, b);
      if (when.Is(0)) continue;
      SecondThread other = MakerOf(trace, b);
      proof.RuleOut(All({premise, a.guard, other(b.guard), when, Overlap(a, b, gap, other)}),
                    Say("{} may touch the bytes of {}, and {}", trace.Describe(a.instruction),
                        trace.Describe(b.instruction), why));
    }
  }
}

// Through one pointer, or in one other space.
void CheckOwnRaces(const TracedLaunch& launch, const HappensBefore& order, const Groups& groups,
                   Proof& proof) {
  for (const auto& [source, accesses] : groups) {
    CheckCopiedBytes(launch, order, source, source, 0, 1, proof);
    std::vector<std::pair<const Access*, const Access*>> pairs;
    for (const Access* a : accesses) {
      for (const Access* b : accesses) {
        if (Conflict(*a, *b) && (a->IsAsync() || (!b->IsAsync() && a <= b))) {
          pairs.emplace_back(a, b);
        }
      }
    }
    if (pairs.empty() || (source.first != Space::kShared &&
                          HasOneOwnerPerByte(launch.trace, accesses, proof.solver()))) {
      continue;
    }
    for (const auto& [a, b] : pairs) CheckPair(launch, order, *a, a->IsAsync(), *b, 0, 1, proof);
  }
  for (const auto& [source, accesses] : groups) {
    CheckUndefinedPairs(launch, order, source, source, 0, 1, proof);
  }
}

// Between pointers into one storage.
void CheckAliasRaces(const TracedLaunch& launch, const HappensBefore& order, const Groups& groups,
                     Proof& proof) {
  for (const auto& [first, ours] : groups) {
    for (const auto& [second, theirs] : groups) {
      if (first.first != Space::kGlobal || second.first != Space::kGlobal ||
          first.second >= second.second) {
        continue;
      }
      const Argument& one = launch.inputs.arguments[first.second];
      const Argument& another = launch.inputs.arguments[second.second];
      if (one.bound->buffer != another.bound->buffer) continue;
      const Expr gap = another.value - one.value;
      const Expr slices_overlap = Between(1 - another.bound->bytes, gap, one.bound->bytes - 1);
      if (proof.solver().IsImpossible(slices_overlap)) continue;
      CheckCopiedBytes(launch, order, first, second, gap, slices_overlap, proof);
      CheckCopiedBytes(launch, order, second, first, -gap, slices_overlap, proof);
      for (const Access* a : ours) {
        for (const Access* b : theirs) {
          if (!Conflict(*a, *b)) continue;
          CheckPair(launch, order, *a, false, *b, gap, slices_overlap, proof);
        }
      }
      CheckUndefinedPairs(launch, order, first, second, gap, slices_overlap, proof);
      CheckUndefinedPairs(launch, order, second, first, -gap, slices_overlap, proof);
    }
  }
}

}  // namespace

Result CheckRaces(const TracedLaunch& launch, Proof proof) {
  const HappensBefore order(launch);
  const Groups groups = BySource(launch.trace);
  CheckOwnRaces(launch, order, groups, proof);
  CheckAliasRaces(launch, order, groups, proof);
  return proof.Conclude();
}

}  // namespace doorbell::verify
