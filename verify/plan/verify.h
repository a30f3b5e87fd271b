#pragma once

#include <memory>
#include <optional>

#include "base/diagnostic.h"
#include "program/placement.h"
#include "program/program.h"
#include "program/tunable.h"
#include "program/verdict.h"
#include "schedule/tree.h"
#include "verify/ledger/obligation.h"
#include "verify/ledger/proof_options.h"

namespace doorbell {

namespace verify {
struct Instance;
struct Verification;
class PlanProof;

// A program, and what the producers say of it.
struct Claims {
  Program program;
  schedule::Schedule schedule;
  Placement placement;
};

// One result for each of `choices`, which are one plan under different choices of its tunables.
// Launches that they have in common are proved once. Throws Error if a requirement fails in some
// iteration.
std::vector<Verification> VerifyChoices(std::vector<Claims> choices, const ProofOptions& options);

Verification Verify(Claims claims, const ProofOptions& options = {});

// Runs `action`. An Error from it then says for which choice of the tunables it arose.
template <typename Action>
decltype(auto) ForChoice(const std::vector<Tunable>& tunables, const Action& action) {
  try {
    return action();
  } catch (const Error& error) {
    if (tunables.empty()) throw;
    throw Error(DescribeChoice(tunables) + error.what(), error.code(), error.location());
  }
}

}  // namespace verify

// Claims whose schedule and placement are proved, and of which nothing is refuted. Only the
// verifier makes one.
class VerifiedProgram {
 public:
  const verify::Claims& claims() const { return *claims_; }
  // The launches as the source has them, for the audit of what is emitted.
  const std::vector<verify::Instance>& instances() const { return *instances_; }
  Verdict verdict() const { return verdict_; }
  // For a plan of which this is only one choice of the tunables.
  void Demote(Verdict verdict) { verdict_ = std::max(verdict_, verdict); }

 private:
  friend verify::PlanProof;

  VerifiedProgram(std::shared_ptr<const verify::Claims> claims,
                  std::shared_ptr<const std::vector<verify::Instance>> instances, Verdict verdict)
      : claims_(std::move(claims)), instances_(std::move(instances)), verdict_(verdict) {}

  std::shared_ptr<const verify::Claims> claims_;
  std::shared_ptr<const std::vector<verify::Instance>> instances_;
  Verdict verdict_;
};

namespace verify {

struct Verification {
  Verdict verdict = Verdict::kUnknown;
  // In source order. Those that rest on one that failed are left out.
  std::vector<Obligation> obligations;
  std::vector<std::string> methods;  // Where cases were walked, not solved.
  std::string solver;
  std::optional<VerifiedProgram> verified;  // If the verdict is `proved` or `assumed`.
  std::optional<VerifiedProgram> unproved;  // If it is `unknown`, and yet bytes can be made.
  std::shared_ptr<const Claims> claims;     // Whatever the verdict, for reports to draw.

  // For a fault that was found in another way. It takes the place of the obligation of its kind and
  // location, unless that is refuted already.
  void Refute(Obligation found);
};

}  // namespace verify
}  // namespace doorbell
