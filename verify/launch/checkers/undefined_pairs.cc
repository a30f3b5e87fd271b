#include "verify/launch/checkers/undefined_pairs.h"

#include <string_view>
#include <tuple>
#include <utility>

#include "program/expr/expr.h"
#include "verify/launch/checkers/barrier_walk.h"
#include "verify/ledger/phrase.h"
#include "verify/trace/clock.h"
#include "verify/trace/events.h"
#include "verify/trace/second_thread.h"
#include "verify/trace/trace.h"

namespace doorbell::verify {
namespace {

// A packed atomic counts as one for each of its elements. ptxas makes an atomic on one half a swap
// of its word, which is as wide as two of them.
bool HaveOneWidth(const Access& a, const Access& b) {
  const auto& [narrow, wide] = a.width < b.width ? std::tie(a, b) : std::tie(b, a);
  const bool is_on_halves = narrow.swaps || narrow.guesses_for_swap;
  return a.width == b.width ||
         (wide.packed_width != 0 &&
          (wide.packed_width == narrow.width || wide.packed_width == narrow.packed_width ||
           (is_on_halves && wide.packed_width == 2)));
}

// Where a meeting of some lanes or warps, which no clock counts, may put the other's `b` before
// `a`.
Expr MayMeetFirst(const Trace& trace, const Access& a, const Access& b, SecondThread& other) {
  if (!trace.has_partial_syncs) return 0;
  // Lanes meet at one instruction, and so keep to the order of the code. Warps need not.
  return All({Equal(a.clock[kPhase], other(b.clock[kPhase])),
              HasPartialBarriers(trace) ? 1 : InOwnOrder(a, b, other, false)});
}

// When PTX leaves undefined what `a` does beside `b`, and why. One of them writes.
std::pair<Expr, std::string_view> Undefined(const TracedLaunch& launch, const HappensBefore& order,
                                            const AccessPair& pair) {
  const Access& a = pair.a;
  const Access& b = pair.b;
  const Trace& trace = launch.trace;
  if (a.IsStrong() && (!b.IsStrong() || HaveOneWidth(a, b))) return {};
  SecondThread other = pair.MakerOfB(trace);
  if (!a.IsStrong()) {
    const Expr is_published = ComesBefore({other(b.clock[kPhase]), other(b.clock[kWarpPhase])},
                                          {a.clock[kPhase], a.clock[kWarpPhase]}, false);
    return {Select(other.Differs(trace.threads.ids.thread),
                   Any({is_published, MayMeetFirst(trace, a, b, other)}),
                   InOwnOrder(a, b, other, false)),
            "a load through the read-only cache (__ldg, or const __restrict__) need not see what "
            "its own launch has written"};
  }
  return {order.Unordered(a, false, b, other),
          "atomic or volatile accesses of different widths race"};
}

}  // namespace

void CheckUndefinedPairs(const TracedLaunch& launch, const HappensBefore& order,
                         const Overlay& overlay, Proof& proof) {
  const Trace& trace = launch.trace;
  for (const Access& a : trace.accesses()) {
    if (OriginOf(a) != overlay.first || !(a.IsStrong() || a.uses_read_only_cache)) continue;
    for (const Access& b : trace.accesses()) {
      if (!proof.holds()) return;
      if (OriginOf(b) != overlay.second || !(a.Writes() || b.Writes())) continue;
      const AccessPair pair{a, b, overlay};
      const auto [when, why] = Undefined(launch, order, pair);
      if (when.Is(0)) continue;
      SecondThread other = pair.MakerOfB(trace);
      proof.RuleOut(All({overlay.premise, a.guard, other(b.guard), when, pair.Overlap(other)}),
                    Say("{} may touch the bytes of {}, and {}", trace.Describe(a.instruction),
                        trace.Describe(b.instruction), why));
    }
  }
}

}  // namespace doorbell::verify
