#include "compiler/reports/sarif.h"

#include "base/diagnostic.h"
#include "compiler/compile.h"
#include "compiler/reports/named_lines.h"
#include "compiler/reports/sarif_log.h"
#include "compiler/root_causes.h"
#include "program/obligation_kind.h"
#include "program/program.h"
#include "program/verdict.h"
#include "verify/ledger/obligation.h"

namespace doorbell {
namespace {

constexpr std::string_view kErrorRule = "error";

void AddResults(reports::SarifLog& log, const std::string& plan, const Program& program,
                const Obligation& obligation) {
  log.AddResult(plan, NameOf(obligation.kind),
                obligation.verdict == Verdict::kAssumed ? "note" : "error",
                fmt::format("{}: {}", NameOf(obligation.verdict), obligation.message),
                obligation.location, {{"verdict", NameOf(obligation.verdict)}});
  for (const reports::NamedLine& named : reports::LinesNamedBy(obligation.message, program)) {
    log.AddRelatedLine(named.path, named.line,
                       named.is_inlined ? "in a function that it inlines" : "in the kernel");
  }
  for (const Obligation& other : obligation.further) AddResults(log, plan, program, other);
}

void AddResults(reports::SarifLog& log, const std::string& plan, const Report& report) {
  for (const Obligation* finding : FindingsInOrder(report)) {
    AddResults(log, plan, report.claims->program, *finding);
  }
}

void AddResults(reports::SarifLog& log, const std::string& plan, const Error& error) {
  log.AddResult(plan, kErrorRule, "error", error.what(), error.location(),
                {{"verdict", "error"}, {"code", error.code()}});
  for (const Error& later : error.later()) AddResults(log, plan, later);
}

}  // namespace

std::string RenderSarif(const std::vector<CheckedFile>& files) {
  reports::SarifLog log;
  log.AddRule(kErrorRule, "The plan is in error, so nothing about it is proved.");
  for (const CheckedFile& checked : files) {
    std::visit([&](const auto& result) { AddResults(log, checked.file, result); }, checked.result);
  }
  return log.Render();
}

}  // namespace doorbell
