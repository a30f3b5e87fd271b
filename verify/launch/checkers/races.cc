#include "verify/launch/checkers/races.h"

#include <algorithm>
#include <map>
#include <vector>

#include "base/int.h"
#include "program/argument.h"
#include "program/expr/expr.h"
#include "verify/launch/checkers/access_pair.h"
#include "verify/launch/checkers/happens_before.h"
#include "verify/launch/checkers/pair_race.h"
#include "verify/launch/checkers/undefined_pairs.h"
#include "verify/solve/solver.h"
#include "verify/solve/witness.h"
#include "verify/trace/events.h"
#include "verify/trace/threads.h"
#include "verify/trace/trace.h"

namespace doorbell::verify {
namespace {

using Accesses = std::vector<const Access*>;
using Groups = std::map<Origin, Accesses>;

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

void CheckUnlessApart(const TracedLaunch& launch, const HappensBefore& order,
                      const AccessPair& pair, Proof& proof) {
  const Interval own = pair.a.offset.Range();
  const Interval theirs = (pair.overlay.gap + pair.b.offset).Range();
  if (!pair.Window().Meets({theirs.least - own.most, theirs.most - own.least})) return;
  if (pair.a.space == Space::kShared && !pair.lasts && order.AreInOtherPhases(pair.a, pair.b))
    return;
  CheckPair(launch, order, pair, proof);
}

// A copy may read its source at any time until it lands, so no store may touch those bytes
// meanwhile.
void CheckCopiedBytes(const TracedLaunch& launch, const HappensBefore& order,
                      const Overlay& overlay, Proof& proof) {
  for (const Access& a : launch.trace.accesses()) {
    if (OriginOf(a) != overlay.first || a.part != Access::Part::kCopySource) continue;
    for (const Access& b : launch.trace.accesses()) {
      if (OriginOf(b) != overlay.second || !b.Writes()) continue;
      CheckUnlessApart(launch, order, {a, b, overlay, true}, proof);
    }
  }
}

// Through one pointer, or in one other space.
void CheckOwnRaces(const TracedLaunch& launch, const HappensBefore& order, const Groups& groups,
                   Proof& proof) {
  for (const auto& [source, accesses] : groups) {
    const Overlay overlay{source, source};
    CheckCopiedBytes(launch, order, overlay, proof);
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
    for (const auto& [a, b] : pairs) {
      CheckUnlessApart(launch, order, {*a, *b, overlay, a->IsAsync()}, proof);
    }
  }
  for (const auto& [source, accesses] : groups) {
    CheckUndefinedPairs(launch, order, {source, source}, proof);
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
      const Overlay overlay{first, second, gap, slices_overlap};
      CheckCopiedBytes(launch, order, overlay, proof);
      CheckCopiedBytes(launch, order, overlay.Reversed(), proof);
      for (const Access* a : ours) {
        for (const Access* b : theirs) {
          if (!Conflict(*a, *b)) continue;
          CheckUnlessApart(launch, order, {*a, *b, overlay}, proof);
        }
      }
      CheckUndefinedPairs(launch, order, overlay, proof);
      CheckUndefinedPairs(launch, order, overlay.Reversed(), proof);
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
