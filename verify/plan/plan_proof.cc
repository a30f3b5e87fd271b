#include "verify/plan/plan_proof.h"

#include <array>
#include <map>

#include "base/diagnostic.h"
#include "program/buffer.h"
#include "program/obligation_kind.h"
#include "program/program.h"
#include "program/target/system_function.h"
#include "program/verdict.h"
#include "verify/ledger/instance.h"
#include "verify/ledger/ledger.h"
#include "verify/ledger/obligation.h"
#include "verify/ledger/place.h"
#include "verify/ledger/result.h"
#include "verify/plan/float_checks.h"
#include "verify/plan/initialized.h"
#include "verify/plan/named_variables.h"
#include "verify/plan/placement_check.h"
#include "verify/plan/source_checks.h"
#include "verify/plan/tree_match.h"
#include "verify/plan/unfold.h"
#include "verify/solve/smt.h"

namespace doorbell::verify {
namespace {

using enum ObligationKind;

// What every template must have a result for, and what every piece that is proved must.
constexpr std::array kTemplateObligations = {kShape, kProgression};
constexpr std::array kLaunchObligations = {kLaunch, kBounds,  kAlignment,   kReadonly,
                                           kRace,   kBarrier, kInitialized, kControl};

// A schedule that is only a guess shows a limit of doorbell's where it fails, and no fault of the
// plan's. So what would refute it is `unknown`.
void CheckGuess(const Claims& claims, Ledger& ledger) {
  Ledger trial(ledger.solver());
  const std::vector<Instance> instances = Unfold(claims.program, claims.schedule.cuts, trial);
  if (trial.Holds(kShape)) MatchTree(claims.schedule.tree, instances, trial);
  for (const Obligation& obligation : trial.obligations()) {
    if (obligation.verdict == Verdict::kProved) continue;
    ledger.Record(obligation.kind, {obligation.location}, Result::Unknown(obligation.message));
  }
}

std::vector<Obligation> WithKernels(std::vector<Obligation> obligations,
                                    const std::vector<Site>& sites) {
  std::map<Location::OrderKey, const Site*> by_location;
  for (const Site& site : sites) by_location.emplace(site.location.Key(), &site);
  for (Obligation& obligation : obligations) {
    const auto found = by_location.find(obligation.location.Key());
    if (found != by_location.end() && obligation.kind != kPlacement) {
      obligation.kernel = found->second->name;
    }
  }
  return obligations;
}

}  // namespace

bool PlanProof::CheckSchedule() {
  const auto holds = [&] { return ledger_.Holds(kShape) && ledger_.Holds(kProgression); };
  CheckSamples(program(), ledger_);
  if (claims_->schedule.is_guess) CheckGuess(*claims_, ledger_);
  if (!holds()) return false;
  instances_ = Unfold(program(), claims_->schedule.cuts, ledger_);
  if (ledger_.Holds(kShape)) MatchTree(claims_->schedule.tree, instances_, ledger_);
  if (const auto& cuts = claims_->schedule.proof_cuts) {
    finer_ = Unfold(program(), *cuts, ledger_);
    ledger_.NoteMethod("loops that stay rolled in the build were proved one iteration at a time");
  }
  return holds();
}

void PlanProof::CheckSource() {
  CheckRequirements(program(), ledger_);
  CheckPreconditions(program(), ledger_);
  CheckComputedFloats(program(), ledger_);
  CheckIndices(program(), ledger_);
  if (!CheckSchedule()) return;
  CheckPlacement(program(), instances_, claims_->placement, ledger_);
  // A wrong index has been reported in better words than its slice would be.
  if (!ledger_.Refutes(kBounds)) {
    for (const Instance& launch : pieces()) CheckSlices(program(), launch, ledger_);
  }
  AddNamedVariables(program(), pieces());
  launches_.emplace(std::shared_ptr<const Program>(claims_, &program()), pieces(), prover_,
                    ledger_);
}

bool PlanProof::AskWave(Stage stage, size_t wave) {
  if (!launches_) return false;
  if (stage == Stage::kAccesses) return launches_->AskWave(stage, wave);
  // What is merely unknown stops nothing, or it would hide a refutation.
  if (wave == 0) has_checked_threads_ = !ledger_.Refutes(kLaunch) && !ledger_.Refutes(kBounds);
  return has_checked_threads_ && launches_->AskWave(stage, wave);
}

void PlanProof::RecordWave(Stage stage) {
  if (launches_) launches_->RecordWave(stage);
}

bool PlanProof::CheckAcrossLaunches() {
  try {
    CheckInitialized(program(), pieces(), *launches_, ledger_);
  } catch (const Error& error) {
    // As in a kernel, it comes from the analysis's own arithmetic, not from the plan.
    for (const Buffer& buffer : program().buffers) {
      if (!StartsUndefined(buffer.role)) continue;
      ledger_.Record(kInitialized, Place::InSource(buffer.location, {}),
                     Result::Unknown(fmt::format(
                         "cannot tell which bytes of {} are written: within the analysis, {}",
                         buffer.name, error.what())));
    }
  }
  const bool knows_reads =
      ledger_.Worst(kInitialized) != Verdict::kUnknown && launches_->follows_all();
  return knows_reads || ledger_.Worst() != Verdict::kUnknown ||
         CheckPlacementUnaided(program(), instances_, claims_->placement, ledger_);
}

void PlanProof::DemandResults() {
  // Only a failure that is on record may have cut the proof short.
  const bool may_lack = !has_checked_threads_ && ledger_.Worst() >= Verdict::kUnknown;
  for (const Instance& launch : instances_) {
    for (const ObligationKind kind : kTemplateObligations) {
      ledger_.Demand(kind, launch.place, may_lack);
    }
  }
  for (const Instance& launch : pieces()) {
    for (const ObligationKind kind : kLaunchObligations) {
      ledger_.Demand(kind, launch.place, may_lack);
    }
    if (program().images[launch.image].system_calls.contains(SystemFunction::kAssertFail)) {
      ledger_.Demand(kAssert, launch.place, may_lack);
    }
  }
  if (!may_lack && !ledger_.Worst(kPlacement)) ledger_.Record(kPlacement, {}, {});
}

std::vector<std::string> PlanProof::Methods() {
  std::vector<std::string> methods(ledger_.methods().begin(), ledger_.methods().end());
  if (const int walks = ledger_.solver().walks() + (launches_ ? launches_->walks() : 0);
      walks > 0) {
    methods.push_back(
        fmt::format("queries that Z3 gave up on, settled by walking their cases: {}", walks));
  }
  if (const int stops = ledger_.solver().stops() + (launches_ ? launches_->stops() : 0);
      stops > 0) {
    methods.push_back(
        fmt::format("queries on which Z3 stalled, stopped after {} s of processor time: {}",
                    kSolverStop.count(), stops));
  }
  return methods;
}

Verification PlanProof::Conclude() && {
  const bool can_emit = has_checked_threads_ && CheckAcrossLaunches();
  DemandResults();
  RemoveNamedVariables(instances_);
  Verification result{.verdict = ledger_.Worst().value(),
                      .obligations = WithKernels(ledger_.obligations(), program().sites),
                      .methods = Methods(),
                      .solver = SolverVersion(),
                      .claims = claims_};
  if (can_emit && result.verdict != Verdict::kRefuted) {
    (result.verdict == Verdict::kUnknown ? result.unproved : result.verified) = VerifiedProgram(
        claims_, std::make_shared<const std::vector<Instance>>(std::move(instances_)),
        result.verdict);
  }
  return result;
}

}  // namespace doorbell::verify
