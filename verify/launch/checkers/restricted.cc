#include "verify/launch/checkers/restricted.h"

#include <optional>

#include "program/argument.h"
#include "program/expr/expr.h"
#include "verify/launch/checkers/access_pair.h"
#include "verify/launch/checkers/happens_before.h"
#include "verify/ledger/phrase.h"
#include "verify/trace/clock.h"
#include "verify/trace/events.h"
#include "verify/trace/launch_inputs.h"
#include "verify/trace/second_thread.h"
#include "verify/trace/threads.h"
#include "verify/trace/trace.h"

namespace doorbell::verify {
namespace {

// Threads that no barrier of the block parts are left to the check of races.
void CheckAfterStore(const TracedLaunch& launch, const Access& later, const Access& store,
                     Proof& proof) {
  const Trace& trace = launch.trace;
  const std::vector<Argument>& arguments = launch.inputs.arguments;
  const Overlay overlay{OriginOf(later), OriginOf(store),
                        arguments[store.source].value - arguments[later.source].value};
  const AccessPair pair{later, store, overlay};
  SecondThread writer = pair.MakerOfB(trace);
  const Expr is_earlier = Select(writer.Differs(trace.threads.ids.thread),
                                 Less(writer(store.clock[kPhase]), later.clock[kPhase]),
                                 InOwnOrder(later, store, writer, false));
  const Expr fault = All({later.guard, writer(store.guard), is_earlier, pair.Overlap(writer),
                          Not(writer.Differs(trace.threads.ids.block))});
  const auto explain = [&](const Assignment& values) -> std::optional<Explanation> {
    const Assignment writers = writer.View(values);
    ChosenBytes chosen;
    launch.Choose(values, chosen);
    launch.Choose(writers, chosen);
    if (!launch.ReplayUpTo(later, values, chosen) || !launch.ReplayUpTo(store, writers, chosen)) {
      return std::nullopt;
    }
    return launch.Blame(later, values,
                        Say("{}, after {}; the slices overlap, which __restrict__ rules out",
                            launch.Describe(later, values), launch.Describe(store, writers)));
  };
  proof.Decide(fault, explain, Joined(trace.DigitsOf(later), writer.digits()),
               trace.Describe(later.instruction));
}

}  // namespace

Result CheckRestricted(const TracedLaunch& launch, const std::set<size_t>& restricted,
                       Proof proof) {
  if (restricted.empty()) return proof.Conclude();
  const auto storage = [&](const Access& access) {
    return launch.inputs.arguments[access.source].bound->buffer;
  };
  for (const Access& store : launch.trace.accesses()) {
    if (store.space != Space::kGlobal || !store.Writes()) continue;
    for (const Access& later : launch.trace.accesses()) {
      if (later.space != Space::kGlobal || later.source == store.source) continue;
      if (storage(later) != storage(store) || !Conflict(later, store)) continue;
      if (!restricted.contains(later.source) && !restricted.contains(store.source)) continue;
      CheckAfterStore(launch, later, store, proof);
    }
  }
  return proof.Conclude();
}

}  // namespace doorbell::verify
