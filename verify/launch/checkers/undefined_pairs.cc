#include "verify/launch/checkers/undefined_pairs.h"

#include <string_view>
#include <utility>

#include "program/expr/expr.h"
#include "verify/ledger/phrase.h"
#include "verify/trace/clock.h"
#include "verify/trace/events.h"
#include "verify/trace/second_thread.h"
#include "verify/trace/trace.h"

namespace doorbell::verify {
namespace {

// When PTX leaves undefined what `a` does beside `b`, and why. One of them writes.
std::pair<Expr, std::string_view> Undefined(const TracedLaunch& launch, const HappensBefore& order,
                                            const AccessPair& pair) {
  const Access& a = pair.a;
  const Access& b = pair.b;
  const Trace& trace = launch.trace;
  const bool is_ordinary = a.width == b.width && a.strength == Strength::kDevice;
  if (a.IsStrong() && (!b.IsStrong() || is_ordinary)) return {};
  SecondThread other = pair.MakerOfB(trace);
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
