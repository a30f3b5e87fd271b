#include "verify/launch/checkers/signal_places.h"

#include <algorithm>

#include "program/argument.h"
#include "verify/launch/checkers/access_pair.h"
#include "verify/trace/clock.h"
#include "verify/trace/second_thread.h"
#include "verify/trace/words.h"

namespace doorbell::verify {

Strength ScopeOfSignal(const TracedLaunch& launch, const Access& access) {
  const bool has_one_block =
      std::ranges::all_of(launch.inputs.grid, [](const Expr& size) { return size.Is(1); });
  return has_one_block || access.space == Space::kShared ? Strength::kBlock : Strength::kDevice;
}

bool CanSignalTogether(const TracedLaunch& launch, const Access& a, const Access& b) {
  // A first guess only counts as strong: it may come from a stale cache.
  return OriginOf(a) == OriginOf(b) && a.width == b.width && !a.guesses_for_swap &&
         !b.guesses_for_swap && std::min(a.strength, b.strength) >= ScopeOfSignal(launch, a);
}

bool MayDisturb(const Leaders& leaders, const Access& write, const Access& signal) {
  const TracedLaunch& launch = leaders.launch();
  if (!write.Writes() || write.space != signal.space) return false;
  Overlay overlay{OriginOf(signal), OriginOf(write)};
  if (write.source != signal.source) {
    if (write.space != Space::kGlobal) return false;
    const Argument& ours = launch.inputs.arguments[signal.source];
    const Argument& theirs = launch.inputs.arguments[write.source];
    if (ours.bound->buffer != theirs.bound->buffer) return false;
    overlay.gap = theirs.value - ours.value;
  }
  const AccessPair pair{signal, write, overlay};
  SecondThread other = pair.MakerOfB(launch.trace);
  // What a block has put in its shared memory before a barrier is only the first value.
  const Expr is_earlier = write.space == Space::kShared && !write.IsAsync()
                              ? Less(other(write.clock[kPhase]), signal.clock[kPhase])
                              : 0;
  return !leaders.Implies(All({signal.guard, other(write.guard), pair.Overlap(other)}), is_earlier);
}

std::optional<Expr> ValuePutBy(const Access& write) {
  if (write.update && write.update->kind == Update::Kind::kExchange) return write.update->operand;
  if (write.stored.size() != 1) return std::nullopt;
  return Wrapped(write.stored[0], 8 * write.width);
}

}  // namespace doorbell::verify
