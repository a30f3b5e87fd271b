#include "verify/exec/tracing.h"

#include <optional>
#include <utility>

#include "verify/cfg/kernel.h"
#include "verify/exec/executor.h"
#include "verify/exec/feeders.h"
#include "verify/exec/memory_guesses.h"
#include "verify/exec/relays.h"
#include "verify/exec/thread_context.h"
#include "verify/trace/threads.h"

namespace doorbell::verify {
namespace {

// Guesses about relayed values that have not settled after so many traces are given up.
constexpr int kRelayRounds = 5;

class Tracer {
 public:
  Tracer(const KernelCode& code, Followed followed, const LaunchInputs& launch, Solver& solver)
      : code_(code), followed_(followed), launch_(launch), solver_(solver) {}

  Trace Run() && {
    Attempt plain = Try(code_.graph(followed_));
    if (relays_.TakeUp(plain.trace, plain.obstacle.has_value())) {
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
      if (!guesses_.NoteWrites(attempt.trace, launch_)) return attempt;
    }
  }

  // The last trace that bears out its guesses, if any with a guess does.
  std::optional<Trace> WithRelays() {
    Rationed rationed(launch_, solver_);
    std::optional<Trace> best;
    for (int round = 0; round < kRelayRounds; ++round) {
      Attempt attempt = Try(code_.graph(followed_, /*follows_relays=*/true));
      const bool has_guessed = relays_.HasGuessed();
      const Relays::Outcome outcome = relays_.Revise(attempt.trace, rationed);
      if (outcome.holds && has_guessed && !attempt.obstacle) best = std::move(attempt.trace);
      if (!outcome.has_changed) break;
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
  return Tracer(code, followed, launch, solver).Run();
}

}  // namespace doorbell::verify
