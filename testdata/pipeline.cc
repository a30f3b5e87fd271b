#include "testdata/pipeline.h"

#include "encoder/encode.h"
#include "host/placement/place.h"
#include "schedule/roll.h"

namespace doorbell::testdata {

verify::Claims ClaimsOf(Program program) {
  schedule::Schedule schedule = schedule::Roll(program);
  Placement placement = placement::Place(program, schedule.tree);
  return {std::move(program), std::move(schedule), std::move(placement)};
}

verify::Claims ClaimsOf(std::string_view plan) { return ClaimsOf(ParsePlan("test.plan", plan)); }

Build UnprovedBuildOf(Program program) {
  const verify::Claims claims = ClaimsOf(std::move(program));
  return encoder::EncodeBuild(claims.program, claims.schedule.tree, claims.placement, {});
}

Build BuildOf(std::string_view plan, bool profile) {
  const Report report = Check(ParsePlan("test.plan", plan));
  if (!report.verified) throw std::logic_error(Messages(report));
  return Emit(*report.verified, profile);
}

std::string Outcome(const verify::Verification& verification) {
  std::string text;
  for (const Obligation& obligation : verification.obligations) {
    if (obligation.verdict == Verdict::kProved) continue;
    text += fmt::format("{}{} {}", text.empty() ? "" : "; ", NameOf(obligation.verdict),
                        NameOf(obligation.kind));
    if (!obligation.counterexample.empty()) text += " at";
    for (const auto& [name, value] : obligation.counterexample) {
      text += fmt::format(" {}={}", name, value);
    }
  }
  return verification.verdict == Verdict::kProved && verification.verified ? "proved" + text : text;
}

std::string Outcome(std::string_view plan) { return Outcome(Check(ParsePlan("test.plan", plan))); }

std::string Messages(const verify::Verification& verification) {
  std::string text;
  for (const Obligation& obligation : verification.obligations) text += obligation.message;
  return text;
}

}  // namespace doorbell::testdata
