#include "verify/verify.h"

#include <algorithm>

#include "verify/accesses.h"
#include "verify/initialized.h"
#include "verify/placement_check.h"
#include "verify/source_checks.h"
#include "verify/tree_match.h"
#include "verify/unfold.h"

namespace doorbell::verify {
namespace {

// Each step rests on those before it, so it stops where the ground is gone.
std::vector<Instance> ProveAll(const Claims& claims, Prover& prover) {
  const Program& program = claims.program;
  const auto holds = [&](ObligationKind kind) {
    return prover.VerdictOf(kind) == Verdict::kProved;
  };
  CheckRequirements(program, prover);
  CheckIndices(program, prover);
  CheckSamples(program, prover);
  if (!holds(ObligationKind::kShape) || !holds(ObligationKind::kProgression)) return {};

  std::vector<Instance> instances = Unfold(program, claims.schedule.cuts, prover);
  if (holds(ObligationKind::kShape)) MatchTree(claims.schedule.tree, instances, prover);
  if (!holds(ObligationKind::kShape) || !holds(ObligationKind::kProgression)) return {};
  CheckPlacement(program, instances, claims.placement, prover);

  // A wrong index has been reported in better words than its slice would be.
  if (holds(ObligationKind::kBounds)) {
    for (const Instance& launch : instances) CheckSlices(program, launch, prover);
  }
  LaunchChecker launches(program, prover);
  bool summarised = true;
  for (const Instance& launch : instances) {
    summarised &= At(launch.place.location, [&] { return launches.CheckAccesses(launch); });
  }
  if (!summarised || !holds(ObligationKind::kBounds)) return {};
  for (const Instance& launch : instances) {
    At(launch.place.location, [&] { launches.CheckThreads(launch); });
  }
  CheckInitialized(program, instances, launches, prover);
  return instances;
}

}  // namespace

Verification Verify(Claims claims, std::optional<unsigned> solver_budget) {
  const auto owned = std::make_shared<const Claims>(std::move(claims));
  Prover prover(solver_budget.value_or(kSolverBudget));
  const auto instances = std::make_shared<const std::vector<Instance>>(ProveAll(*owned, prover));

  Verification result{.obligations = prover.obligations(), .solver = SolverVersion()};
  for (const Obligation& obligation : result.obligations) {
    result.verdict = std::max(result.verdict, obligation.verdict);
  }
  result.methods.assign(prover.methods().begin(), prover.methods().end());
  if (const int walks = prover.solver().walks(); walks > 0) {
    result.methods.push_back(
        fmt::format("queries that Z3 gave up on, settled by walking their cases: {}", walks));
  }
  if (result.verdict == Verdict::kProved) result.verified = VerifiedProgram(owned, instances);
  return result;
}

}  // namespace doorbell::verify
