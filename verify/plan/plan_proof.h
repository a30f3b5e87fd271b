// The proof of one plan, for one choice of its tunables, in steps. Each rests on those before it,
// and does nothing once the ground is gone:
//
//     CheckSource      indices and requires; the schedule makes the plan's launches; the placement
//     AskWave, RecordWave, for each Stage    each launch by itself
//     Conclude         bytes are written before they are read; every launch has all its results
//
// The steps are apart so that the launches of all the choices can be proved together.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "program/program.h"
#include "verify/launch/launch_prover.h"
#include "verify/ledger/instance.h"
#include "verify/ledger/ledger.h"
#include "verify/plan/plan_launches.h"
#include "verify/plan/verify.h"
#include "verify/solve/solver.h"

namespace doorbell::verify {

class PlanProof {
 public:
  PlanProof(Claims claims, Solver& solver, LaunchProver& prover)
      : claims_(std::make_shared<const Claims>(std::move(claims))),
        prover_(prover),
        ledger_(solver) {}

  const Program& program() const { return claims_->program; }

  void CheckSource();
  // See PlanLaunches.
  bool AskWave(Stage stage, size_t wave);
  void RecordWave(Stage stage);
  Verification Conclude() &&;

 private:
  bool CheckSchedule();
  // The plan's launches, in the pieces in which their kernels and `initialized` are proved.
  std::vector<Instance>& pieces() { return finer_ ? *finer_ : instances_; }
  // Returns whether the placement still stands.
  bool CheckAcrossLaunches();
  void DemandResults();
  std::vector<std::string> Methods();

  std::shared_ptr<const Claims> claims_;
  LaunchProver& prover_;
  Ledger ledger_;
  std::vector<Instance> instances_;             // One for each template of the schedule.
  std::optional<std::vector<Instance>> finer_;  // The same launches, cut at Schedule::proof_cuts.
  std::optional<PlanLaunches> launches_;        // Once the schedule is proved.
  bool has_checked_threads_ = false;
};

}  // namespace doorbell::verify
