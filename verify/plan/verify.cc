#include "verify/plan/verify.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "verify/launch/launch_prover.h"
#include "verify/plan/plan_launches.h"
#include "verify/plan/plan_proof.h"
#include "verify/solve/solver.h"

namespace doorbell::verify {

void Verification::Refute(Obligation found) {
  const auto place = std::ranges::find_if(obligations, [&](const Obligation& obligation) {
    return obligation.kind == found.kind && obligation.location.Key() == found.location.Key();
  });
  if (place == obligations.end()) {
    obligations.push_back(std::move(found));
  } else if (place->verdict != Verdict::kRefuted) {
    *place = std::move(found);
  }
  verdict = Verdict::kRefuted;
  verified.reset();
  unproved.reset();
}

std::vector<Verification> VerifyChoices(std::vector<Claims> choices, const ProofOptions& options) {
  LaunchProver prover(options);
  Solver& solver = prover.solver();
  std::deque<PlanProof> proofs;
  for (Claims& claims : choices) {
    PlanProof& proof = proofs.emplace_back(std::move(claims), solver, prover);
    ForChoice(proof.program().tunables, [&] { proof.CheckSource(); });
  }

  for (const Stage stage : {Stage::kAccesses, Stage::kThreads}) {
    bool has_asked = true;
    for (size_t wave = 0; std::exchange(has_asked, false); ++wave) {
      for (PlanProof& proof : proofs) has_asked |= proof.AskWave(stage, wave);
      prover.AnswerAll();
      for (PlanProof& proof : proofs) proof.RecordWave(stage);
    }
  }

  std::vector<Verification> results;
  results.reserve(proofs.size());
  for (PlanProof& proof : proofs) {
    results.push_back(
        ForChoice(proof.program().tunables, [&] { return std::move(proof).Conclude(); }));
  }
  return results;
}

Verification Verify(Claims claims, const ProofOptions& options) {
  std::vector<Claims> choices;
  choices.push_back(std::move(claims));
  return std::move(VerifyChoices(std::move(choices), options).front());
}

}  // namespace doorbell::verify
