#pragma once

#include <memory>
#include <optional>

#include "program/placement.h"
#include "program/program.h"
#include "program/verdict.h"
#include "schedule/tree.h"
#include "verify/ledger/obligation.h"

namespace doorbell {

namespace verify {
struct Instance;
struct Verification;

// A program, and what the producers say of it.
struct Claims {
  Program program;
  schedule::Schedule schedule;
  Placement placement;
};

// Throws Error if a requirement fails in some iteration. `solver_budget` is for each query.
Verification Verify(Claims claims, std::optional<unsigned> solver_budget = std::nullopt);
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
  friend verify::Verification verify::Verify(verify::Claims, std::optional<unsigned>);

  VerifiedProgram(std::shared_ptr<const verify::Claims> claims,
                  std::shared_ptr<const std::vector<verify::Instance>> instances, Verdict verdict)
      : claims_(std::move(claims)), instances_(std::move(instances)), verdict_(verdict) {}

  std::shared_ptr<const verify::Claims> claims_;
  std::shared_ptr<const std::vector<verify::Instance>> instances_;
  Verdict verdict_;
};

namespace verify {

struct Verification {
  Verdict verdict = Verdict::kProved;
  // In source order. Those that rest on one that failed are left out.
  std::vector<Obligation> obligations;
  std::vector<std::string> methods;  // Where cases were walked, not solved.
  std::string solver;
  std::optional<VerifiedProgram> verified;  // If the verdict is `proved` or `assumed`.
  std::optional<VerifiedProgram> unproved;  // If it is `unknown`, and yet bytes can be made.
  std::shared_ptr<const Claims> claims;     // Whatever the verdict, for reports to draw.
};

}  // namespace verify
}  // namespace doorbell
