#include "compiler/compile.h"

#include <algorithm>
#include <future>
#include <utility>

#include "base/diagnostic.h"
#include "base/digest.h"
#include "encoder/encode.h"
#include "host/cuda/edges.h"
#include "host/placement/place.h"
#include "program/build/launch_graph.h"
#include "program/build/launch_list.h"
#include "program/obligation_kind.h"
#include "program/placement.h"
#include "program/tunable.h"
#include "program/verdict.h"
#include "schedule/roll.h"
#include "verify/audit/emission.h"
#include "verify/ledger/obligation.h"

namespace doorbell {

namespace {

Report PlaceAndProve(Program program, schedule::Schedule schedule, bool carries_all) {
  Placement placement = placement::Place(program, schedule.tree, carries_all);
  const Int launches = schedule::CountLaunches(schedule.tree);
  const uint64_t arena_bytes = placement.regions.arena.bytes;
  std::vector<schedule::Note> notes = schedule.notes;
  return {verify::Verify({std::move(program), std::move(schedule), std::move(placement)}), launches,
          arena_bytes, std::move(notes)};
}

Report CheckOneChoice(Program program) {
  schedule::Schedule schedule = schedule::Roll(program);
  Report report = PlaceAndProve(std::move(program), std::move(schedule), false);
  // Only the proof can tell that `initialized` gives no ground for sharing memory within a loop.
  const bool shares_too_much = std::ranges::any_of(report.obligations, [](const Obligation& o) {
    return o.kind == ObligationKind::kPlacement && o.verdict == Verdict::kUnknown;
  });
  if (shares_too_much) return PlaceAndProve(report.claims->program, report.claims->schedule, true);
  return report;
}

// Every failure then names the choice of tunables.
Report CheckNamingChoice(Program program) {
  const std::vector<Tunable> tunables = program.tunables;
  if (tunables.empty()) return CheckOneChoice(std::move(program));
  try {
    Report report = CheckOneChoice(std::move(program));
    for (Obligation& obligation : report.obligations) {
      if (obligation.verdict < Verdict::kUnknown) continue;
      obligation.message = DescribeChoice(tunables) + obligation.message;
      for (const Tunable& tunable : tunables) {
        obligation.counterexample.emplace_back(tunable.name, tunable.value);
      }
    }
    return report;
  } catch (const Error& error) {
    throw Error(DescribeChoice(tunables) + error.what(), error.code(), error.location());
  }
}

// Keeps the worst outcome of each obligation, and of equally bad ones the first.
void Merge(Report& report, const Report& other) {
  std::map<std::pair<Location::OrderKey, ObligationKind>, Obligation> worst;
  for (const Report* part : {&std::as_const(report), &other}) {
    for (const Obligation& obligation : part->obligations) {
      Obligation& kept =
          worst.try_emplace({obligation.location.Key(), obligation.kind}, obligation).first->second;
      if (obligation.verdict > kept.verdict) kept = obligation;
    }
  }
  report.obligations.clear();
  for (auto& [key, obligation] : worst) report.obligations.push_back(std::move(obligation));
  for (const std::string& method : other.methods) {
    if (std::ranges::count(report.methods, method) == 0) report.methods.push_back(method);
  }
  if (const auto& ground = other.verified ? other.verified : other.unproved) {
    report.alternatives.push_back(*ground);
  }
  report.verdict = std::max(report.verdict, other.verdict);
  std::optional<VerifiedProgram> chosen = std::exchange(report.verified, std::nullopt);
  if (!chosen) chosen = std::exchange(report.unproved, std::nullopt);
  if (!chosen || report.verdict == Verdict::kRefuted) return;
  chosen->Demote(report.verdict);
  (report.verdict == Verdict::kUnknown ? report.unproved : report.verified) = std::move(chosen);
}

std::map<std::string, std::string> DigestsOf(const Build& build) {
  std::map<std::string, std::string> digests;
  for (const Component& component : kComponents) {
    digests.emplace(component.name, Sha256(build.*component.bytes));
  }
  return digests;
}

}  // namespace

Report Check(Program program) {
  std::vector<Program> alternatives = std::exchange(program.alternatives, {});
  Report report = CheckNamingChoice(std::move(program));
  for (Program& alternative : alternatives) {
    Merge(report, CheckNamingChoice(std::move(alternative)));
  }
  report.combinations = alternatives.size() + 1;
  return report;
}

Build Emit(const VerifiedProgram& proved, bool profile) {
  const verify::Claims& claims = proved.claims();
  Build build = encoder::EncodeBuild(claims.program, claims.schedule.tree, claims.placement,
                                     {.profile = profile, .verdict = proved.verdict()});
  // Taken from the very bytes that are audited, and meanwhile.
  auto digests = std::async(DigestsOf, std::cref(build));
  // A device finds the same edges again. Those of a longer entry are just its barriers.
  std::map<size_t, LaunchGraph> graphs;
  for (size_t entry = 0; entry < build.manifest.entries.size(); ++entry) {
    if (CountLaunches(build, entry) <= kFineGraphLimit) {
      graphs[entry] = cuda::FindEdges(build, entry);
    }
  }
  const Obligation audit = verify::AuditEmission(proved, build, graphs);
  if (audit.verdict != Verdict::kProved) {
    throw std::logic_error("the emitted bytes are not what was proved: " + audit.message);
  }
  build.manifest.sha256 = digests.get();
  return build;
}

}  // namespace doorbell
