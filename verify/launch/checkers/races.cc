#include "verify/launch/checkers/races.h"

#include <algorithm>

#include "base/int.h"
#include "encoder/sass/effects.h"
#include "encoder/sass/guesses.h"
#include "encoder/sass/instruction.h"
#include "encoder/sass/meeting.h"
#include "encoder/sass/operands.h"
#include "program/argument.h"
#include "program/expr/expr.h"
#include "program/obligation_kind.h"
#include "verify/exec/setting.h"
#include "verify/launch/checkers/happens_before.h"
#include "verify/ledger/evidence.h"
#include "verify/solve/solver.h"
#include "verify/solve/witness.h"
#include "verify/trace/second_thread.h"
#include "verify/trace/summary.h"
#include "verify/trace/trace.h"

namespace doorbell::verify {
namespace {

using Accesses = std::vector<const Access*>;

bool Conflict(const Access& a, const Access& b) {
  return (a.Writes() || b.Writes()) && !(a.IsStrong() && b.IsStrong()) &&
         a.used.least <= a.used.most && b.used.least <= b.used.most;
}

// Those that another thread could also make, each once.
std::map<std::pair<Space, size_t>, Accesses> BySource(const Summary& summary) {
  std::map<std::pair<Space, size_t>, Accesses> groups;
  for (const Access& a : summary.trace.accesses) {
    if (a.space == Space::kLocal || a.space == Space::kConstant) continue;
    Accesses& group = groups[{a.space, a.source}];
    const auto is_same = [&](const Access* b) {
      return a.offset == b->offset && a.guard == b->guard && a.touch == b->touch &&
             a.strength == b->strength && a.used == b->used && a.clock == b->clock &&
             a.loops == b->loops;
    };
    // One after a copy may meet it, where the same before the copy does not.
    const auto copy =
        std::find_if(group.rbegin(), group.rend(), [](auto b) { return b->is_async; });
    if (a.is_async || std::none_of(group.rbegin(), copy, is_same)) group.push_back(&a);
  }
  return groups;
}

// Proposes a function from each byte to one thread, and checks that threads touch only their own
// bytes. That takes a query for each access, not for each pair.
bool HasOneOwnerPerByte(const Summary& summary, const Accesses& accesses, Solver& solver) {
  const Access& lowest = **std::ranges::min_element(accesses, {}, [](const Access* a) {
    return std::pair(!a->offset.IsAffine(), a->offset.constant());
  });
  // Otherwise the function would depend on more than the byte.
  if (!summary.trace.IsKnown(lowest.offset)) return false;
  return std::ranges::all_of(accesses, [&](const Access* access) {
    const Expr byte = access->offset + Variable("byte", {0, access->width - 1});
    const Substitution owner =
        ThreadWitness(lowest.offset, lowest.guard, byte, summary.DigitsOf(lowest));
    return std::ranges::all_of(Joined(summary.block_digits, summary.thread_digits),
                               [&](const Variable& digit) {
                                 return solver.IsPlainlyImpossible(
                                     All({access->guard, Not(Equal(owner.at(digit), digit))}));
                               });
  });
}

// The thread that makes `b`. Shared memory is a block's own.
SecondThread MakerOf(const Summary& summary, const Access& b) {
  return {summary,
          b.space == Space::kShared ? Joined(b.loops, summary.thread_digits) : summary.DigitsOf(b),
          SharedBy::kAll};
}

Expr Overlap(const Access& a, const Access& b, const Expr& gap, SecondThread& other) {
  return Between(a.used.least - b.used.most, gap + other(b.offset) - a.offset,
                 a.used.most - b.used.least);
}

// The first guess of a compare-and-swap loop may race with other threads' atomics, and do no harm.
bool IsGuessBeside(const SummarisedLaunch& launch, const Access& load, const Access& other) {
  return other.IsStrong() && sass::GuessesForSwap(launch.kernel.code, load.instruction);
}

// `gap` is how far b's slice starts after a's, and `premise` holds wherever they can overlap.
bool CheckPair(const SummarisedLaunch& launch, const HappensBefore& order, const Access& a,
               bool lasts, const Access& b, const Expr& gap, const Expr& premise, Prover& prover) {
  const Summary& summary = launch.summary;
  const bool in_block = a.space == Space::kShared;
  const Interval own = a.offset.Range();
  const Interval theirs = (gap + b.offset).Range();
  if (own.most + a.used.most < theirs.least + b.used.least ||
      theirs.most + b.used.most < own.least + a.used.least) {
    return true;
  }
  if (in_block && !lasts && order.AreInOtherPhases(a, b)) return true;
  SecondThread other = MakerOf(summary, b);
  const Expr overlap = Overlap(a, b, gap, other);
  const Expr violation =
      All({premise, a.guard, other(b.guard), order.Unordered(a, lasts, b, other), overlap});
  const auto explain = [&](const Assignment& values) -> std::optional<Explanation> {
    if (IsGuessBeside(launch, a, b) || IsGuessBeside(launch, b, a)) return std::nullopt;
    const Assignment others = other.View(values);
    ChosenBytes chosen;
    launch.Choose(values, chosen);
    launch.Choose(others, chosen);
    const std::optional<std::string> lack = order.Confirm(a, values, lasts, b, others, chosen);
    if (!lack || !launch.ReplayUpTo(a, values, chosen) || !launch.ReplayUpTo(b, others, chosen)) {
      return std::nullopt;
    }
    Evidence evidence = launch.EvidenceOf(a, values);
    Touched& second = evidence.other.emplace(launch.EvidenceOf(b, others).touch);
    second.stretch = {second.stretch.begin + gap.Evaluate(values),
                      second.stretch.end + gap.Evaluate(values)};
    return Explanation(fmt::format("{}, while {}; they overlap, and {}", launch.Describe(a, values),
                                   launch.Describe(b, others), *lack),
                       evidence);
  };
  return prover.Decide(
      ObligationKind::kRace, launch.instance.place, All({violation, other.LoadsAgree()}), explain,
      Joined(summary.DigitsOf(a), other.digits()), launch.kernel.Describe(a.instruction));
}

// A copy may read argument `from` at any time until it lands, so no store to argument `to` may
// touch those bytes meanwhile.
bool CheckCopiedBytes(const SummarisedLaunch& launch, const HappensBefore& order,
                      std::pair<Space, size_t> from, std::pair<Space, size_t> to, const Expr& gap,
                      const Expr& premise, Prover& prover) {
  bool proved = true;
  for (const Access& a : launch.summary.trace.accesses) {
    if (std::pair(a.space, a.source) != from || a.is_async ||
        launch.kernel.code[a.instruction]->op != sass::Op::kLdgsts) {
      continue;
    }
    for (const Access& b : launch.summary.trace.accesses) {
      if (std::pair(b.space, b.source) != to || !b.Writes()) continue;
      proved &= CheckPair(launch, order, a, true, b, gap, premise, prover);
    }
  }
  return proved;
}

// When PTX leaves undefined what `a` does beside `b`, though barriers or their strength would
// otherwise make them safe; and why. One of them writes.
std::pair<Expr, std::string_view> Undefined(const SummarisedLaunch& launch,
                                            const HappensBefore& order, const Access& a,
                                            const Access& b) {
  const Summary& summary = launch.summary;
  const bool is_ordinary = a.width == b.width && a.strength == sass::Strength::kDevice;
  if (a.IsStrong() && (!b.IsStrong() || is_ordinary)) return {};
  SecondThread other = MakerOf(summary, b);
  if (!a.IsStrong()) {
    const Expr is_published = ComesBefore({other(b.clock.phase), other(b.clock.warp_phase)},
                                          {a.clock.phase, a.clock.warp_phase}, false);
    return {Select(other.Differs(summary.ids.thread), is_published, InOwnOrder(a, b, other, false)),
            "a load through the read-only cache (__ldg, or const __restrict__) need not see what "
            "its own launch has written"};
  }
  if (a.width != b.width) {
    return {order.Unordered(a, false, b, other),
            "atomic or volatile accesses of different widths race"};
  }
  return {other.Differs(summary.ids.block),
          "an atomic access for one block races with another block's"};
}

// The simulator gives these a meaning and no replay can show harm, so they are never refuted.
bool CheckUndefinedPairs(const SummarisedLaunch& launch, const HappensBefore& order,
                         std::pair<Space, size_t> from, std::pair<Space, size_t> to,
                         const Expr& gap, const Expr& premise, Prover& prover) {
  const Place& place = launch.instance.place;
  if (launch.instance.Assumes(ObligationKind::kRace)) return false;
  for (const Access& a : launch.summary.trace.accesses) {
    const sass::Instruction& in = *launch.kernel.code[a.instruction];
    const bool is_special =
        a.IsStrong() || (a.touch == Touch::kRead && sass::UsesReadOnlyCache(in));
    if (std::pair(a.space, a.source) != from || !is_special) continue;
    for (const Access& b : launch.summary.trace.accesses) {
      if (std::pair(b.space, b.source) != to || !(a.Writes() || b.Writes())) continue;
      const auto [when, why] = Undefined(launch, order, a, b);
      if (when.Is(0)) continue;
      SecondThread other = MakerOf(launch.summary, b);
      if (prover.solver().IsImpossible(All({place.context.reached, premise, a.guard, other(b.guard),
                                            when, Overlap(a, b, gap, other)}))) {
        continue;
      }
      prover.Unknown(
          ObligationKind::kRace, place,
          fmt::format("{} may touch the bytes of {}, and {}", launch.kernel.Describe(a.instruction),
                      launch.kernel.Describe(b.instruction), why));
      return false;
    }
  }
  return true;
}

}  // namespace

bool CheckOwnRaces(const SummarisedLaunch& launch, Prover& prover) {
  bool proved = true;
  const HappensBefore order(launch);
  const auto groups = BySource(launch.summary);
  for (const auto& [source, accesses] : groups) {
    proved &= CheckCopiedBytes(launch, order, source, source, 0, 1, prover);
    std::vector<std::pair<const Access*, const Access*>> pairs;
    for (const Access* a : accesses) {
      for (const Access* b : accesses) {
        if (Conflict(*a, *b) && (a->is_async || (!b->is_async && a <= b))) pairs.emplace_back(a, b);
      }
    }
    if (pairs.empty() || (source.first != Space::kShared &&
                          HasOneOwnerPerByte(launch.summary, accesses, prover.solver()))) {
      continue;
    }
    for (const auto& [a, b] : pairs) {
      proved &= CheckPair(launch, order, *a, a->is_async, *b, 0, 1, prover);
    }
  }
  return proved && std::ranges::all_of(groups, [&](const auto& group) {
           return CheckUndefinedPairs(launch, order, group.first, group.first, 0, 1, prover);
         });
}

void CheckAliasRaces(const SummarisedLaunch& launch, Prover& prover) {
  const HappensBefore order(launch);
  const auto groups = BySource(launch.summary);
  for (const auto& [first, ours] : groups) {
    for (const auto& [second, theirs] : groups) {
      if (first.first != Space::kGlobal || second.first != Space::kGlobal ||
          first.second >= second.second) {
        continue;
      }
      const Argument& one = launch.instance.arguments[first.second];
      const Argument& another = launch.instance.arguments[second.second];
      if (one.bound->buffer != another.bound->buffer) continue;
      const Expr gap = another.value - one.value;
      const Expr slices_overlap = Between(1 - another.bound->bytes, gap, one.bound->bytes - 1);
      if (prover.solver().IsImpossible(slices_overlap)) continue;
      CheckCopiedBytes(launch, order, first, second, gap, slices_overlap, prover);
      CheckCopiedBytes(launch, order, second, first, -gap, slices_overlap, prover);
      for (const Access* a : ours) {
        for (const Access* b : theirs) {
          if (!Conflict(*a, *b)) continue;
          CheckPair(launch, order, *a, false, *b, gap, slices_overlap, prover);
        }
      }
      CheckUndefinedPairs(launch, order, first, second, gap, slices_overlap, prover);
      CheckUndefinedPairs(launch, order, second, first, -gap, slices_overlap, prover);
    }
  }
}

}  // namespace doorbell::verify
