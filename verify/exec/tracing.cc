#include "verify/exec/tracing.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/diagnostic.h"
#include "program/expr/expr.h"
#include "verify/cfg/kernel.h"
#include "verify/exec/executor.h"
#include "verify/exec/feeders.h"
#include "verify/exec/memory_guesses.h"
#include "verify/exec/relays.h"
#include "verify/exec/thread_context.h"
#include "verify/trace/clock.h"
#include "verify/trace/events.h"
#include "verify/trace/second_thread.h"
#include "verify/trace/threads.h"

namespace doorbell::verify {
namespace {

// Guesses about relayed values that have not settled after so many traces are given up.
constexpr int kRelayRounds = 5;

// An index that may be -1, for padding, seems to wrap in every product. Where an access is made
// only if it is not negative, max(index, 0) takes its place in the offset, and the wraps fall away.
void LeaveOutPadding(Trace& trace, Solver& solver) {
  for (Event& event : trace.events) {
    auto* access = std::get_if<Access>(&event);
    if (access == nullptr || trace.IsKnown(access->guard)) continue;
    for (const Variable& index : access->offset.Variables()) {
      if (index.range().least >= 0 || trace.IsKnown(index)) continue;
      const Expr plainer = access->offset.Substitute({{index, Max(index, 0)}});
      if (plainer.terms().size() < access->offset.terms().size() &&
          solver.IsPlainlyImpossible(All({access->guard, Less(index, 0)}))) {
        access->offset = plainer;
      }
    }
  }
}

// The threads of a block are taken to get one value from a load, since a store between two of them
// would be a race. It is none if a barrier lies between as well. So where warps may come to a load
// on either side of one, only the lanes of a warp are sure to agree.
void NarrowSharing(Trace& trace, const LaunchInputs& launch) {
  SecondThread other(trace, trace.threads.thread_digits, SharedBy::kBlock);
  const auto is_out_of_step = [&](const Access& load) {
    const bool may_change =
        load.space != Space::kGlobal || !launch.StorageOf(load.source).is_read_only;
    return load.Reads() && may_change && other(load.clock[kPhase]) != load.clock[kPhase];
  };
  const auto is_partial = [](const Collective& c) {
    return c.needs == Collective::Needs::kSomeWarps;
  };
  if (std::ranges::none_of(trace.collectives(), is_partial) &&
      std::ranges::none_of(trace.accesses(), is_out_of_step)) {
    return;
  }
  for (auto& [variable, value] : trace.opaque) {
    if (value.scope == SharedBy::kBlock) value.scope = SharedBy::kWarp;
  }
}

class Tracer {
 public:
  Tracer(const KernelCode& code, Followed followed, const LaunchInputs& launch, Solver& solver)
      : code_(code), followed_(followed), launch_(launch), solver_(solver) {}

  Trace Run() && {
    Attempt plain = Try(code_.graph(followed_));
    if (relays_.TakeUp(plain.trace, launch_, plain.obstacle.has_value())) {
      if (std::optional<Trace> better = WithRelays()) return std::move(*better);
    }
    if (plain.obstacle) throw *plain.obstacle;
    return std::move(plain.trace);
  }

 private:
  // It relies on no storage that it writes to stay as it is.
  Attempt Try(const FlowGraph& graph) {
    const Kernel& kernel = code_.kernel();
    ThreadContext context{kernel, graph, launch_,
                          ThreadsOf(launch_.grid, launch_.block, kernel.target.max_grid)};
    context.guesses = &guesses_;
    while (true) {
      relays_.Begin();
      Attempt attempt = Execute(context, solver_);
      if (guesses_.NoteWrites(attempt.trace, launch_)) continue;
      NarrowSharing(attempt.trace, launch_);
      return attempt;
    }
  }

  // The last trace that bears out its guesses, if any with a guess does.
  std::optional<Trace> WithRelays() {
    Rationed rationed(launch_, solver_);
    std::optional<Trace> best;
    try {
      for (int round = 0; round < kRelayRounds; ++round) {
        Attempt attempt = Try(code_.graph(followed_, /*follows_relays=*/true));
        const bool has_guessed = relays_.HasGuessed();
        const Relays::Outcome outcome = relays_.Revise(attempt.trace, rationed);
        if (outcome.holds && has_guessed && !attempt.obstacle) best = std::move(attempt.trace);
        if (!outcome.has_changed) break;
      }
    } catch (const Error&) {
      // An expression has grown too large. The traces so far do without it.
    }
    return best;
  }

  const KernelCode& code_;
  Followed followed_;
  const LaunchInputs& launch_;
  Solver& solver_;
  Relays relays_;
  MemoryGuesses guesses_{relays_};
};

}  // namespace

Trace TraceLaunch(const KernelCode& code, Followed followed, const LaunchInputs& launch,
                  Solver& solver) {
  Trace trace = Tracer(code, followed, launch, solver).Run();
  LeaveOutPadding(trace, solver);
  return trace;
}

}  // namespace doorbell::verify
