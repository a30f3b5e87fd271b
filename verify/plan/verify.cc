#include "verify/plan/verify.h"

#include "base/diagnostic.h"
#include "program/buffer.h"
#include "program/obligation_kind.h"
#include "verify/launch/checkers/accesses.h"
#include "verify/launch/launches.h"
#include "verify/ledger/instance.h"
#include "verify/ledger/prover.h"
#include "verify/plan/float_checks.h"
#include "verify/plan/initialized.h"
#include "verify/plan/placement_check.h"
#include "verify/plan/source_checks.h"
#include "verify/plan/tree_match.h"
#include "verify/plan/unfold.h"
#include "verify/solve/smt.h"

namespace doorbell::verify {
namespace {

// A schedule that is only a guess shows a limit of doorbell's where it fails, and no fault of the
// plan's. So what would refute it is `unknown`.
void CheckGuess(const Claims& claims, Prover& prover) {
  Prover trial(kSolverBudget);
  const std::vector<Instance> instances = Unfold(claims.program, claims.schedule.cuts, trial);
  if (trial.WorstVerdict() == Verdict::kProved) MatchTree(claims.schedule.tree, instances, trial);
  for (const Obligation& obligation : trial.obligations()) {
    if (obligation.verdict == Verdict::kProved) continue;
    prover.Unknown(obligation.kind, {obligation.location}, obligation.message);
  }
}

// As in a kernel, an Error here comes from the analysis's own arithmetic, not from the plan.
void TryInitialized(const Program& program, const std::vector<Instance>& instances,
                    LaunchChecker& launches, Prover& prover) {
  try {
    CheckInitialized(program, instances, launches, prover);
  } catch (const Error& error) {
    for (const Buffer& buffer : program.buffers) {
      if (!StartsUndefined(buffer.role)) continue;
      prover.Unknown(
          ObligationKind::kInitialized, Place::InSource(buffer.location, {}),
          fmt::format("cannot tell which bytes of {} are written: within the analysis, {}",
                      buffer.name, error.what()));
    }
  }
}

// Each step rests on those before it, so it stops where the ground is gone. It returns nothing
// unless the schedule makes the program's launches and the placement is settled.
std::optional<std::vector<Instance>> ProveAll(const Claims& claims, Prover& prover) {
  using enum ObligationKind;
  const Program& program = claims.program;
  const auto holds = [&](ObligationKind kind) {
    return prover.VerdictOf(kind) == Verdict::kProved;
  };
  const auto fails = [&](ObligationKind kind) {
    return prover.VerdictOf(kind) == Verdict::kRefuted;
  };
  CheckRequirements(program, prover);
  CheckPreconditions(program, prover);
  CheckComputedFloats(program, prover);
  CheckIndices(program, prover);
  CheckSamples(program, prover);
  if (claims.schedule.is_guess) CheckGuess(claims, prover);
  if (!holds(kShape) || !holds(kProgression)) return std::nullopt;

  std::vector<Instance> instances = Unfold(program, claims.schedule.cuts, prover);
  if (holds(kShape)) MatchTree(claims.schedule.tree, instances, prover);
  if (!holds(kShape) || !holds(kProgression)) return std::nullopt;
  CheckPlacement(program, instances, claims.placement, prover);

  // A wrong index has been reported in better words than its slice would be.
  if (!fails(kBounds)) {
    for (const Instance& launch : instances) CheckSlices(program, launch, prover);
  }
  LaunchChecker launches(program, prover);
  for (const Instance& launch : instances) {
    for (const Assumption& assumption : launch.place.assumptions) {
      prover.Proved(assumption.kind, launch.place);
    }
    At(launch.place.location, [&] { launches.CheckAccesses(launch); });
  }
  // What is merely unknown stops nothing, or it would hide a refutation.
  if (fails(kLaunch) || fails(kBounds)) return instances;
  for (const Instance& launch : instances) {
    At(launch.place.location, [&] { launches.CheckThreads(launch); });
  }
  TryInitialized(program, instances, launches, prover);
  const bool knows_reads =
      prover.VerdictOf(kInitialized) != Verdict::kUnknown && launches.follows_all();
  if (!knows_reads && prover.WorstVerdict() == Verdict::kUnknown &&
      !CheckPlacementUnaided(program, instances, claims.placement, prover)) {
    return std::nullopt;
  }
  return instances;
}

}  // namespace

Verification Verify(Claims claims, std::optional<unsigned> solver_budget) {
  const auto owned = std::make_shared<const Claims>(std::move(claims));
  Prover prover(solver_budget.value_or(kSolverBudget));
  std::optional<std::vector<Instance>> instances = ProveAll(*owned, prover);

  Verification result{.verdict = prover.WorstVerdict(),
                      .obligations = prover.obligations(),
                      .solver = SolverVersion(),
                      .claims = owned};
  result.methods.assign(prover.methods().begin(), prover.methods().end());
  if (const int walks = prover.solver().walks(); walks > 0) {
    result.methods.push_back(
        fmt::format("queries that Z3 gave up on, settled by walking their cases: {}", walks));
  }
  if (const int stops = prover.solver().stops(); stops > 0) {
    result.methods.push_back(
        fmt::format("queries on which Z3 stalled, stopped after {} s of processor time: {}",
                    kSolverStop.count(), stops));
  }
  if (instances && result.verdict != Verdict::kRefuted) {
    (result.verdict == Verdict::kUnknown ? result.unproved : result.verified) =
        VerifiedProgram(owned, std::make_shared<const std::vector<Instance>>(std::move(*instances)),
                        result.verdict);
  }
  return result;
}

}  // namespace doorbell::verify
