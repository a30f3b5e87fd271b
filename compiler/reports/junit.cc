#include "compiler/reports/junit.h"

#include "base/diagnostic.h"
#include "compiler/compile.h"
#include "compiler/reports/junit_suite.h"
#include "compiler/reports/markup.h"
#include "program/obligation_kind.h"
#include "program/verdict.h"
#include "verify/ledger/obligation.h"

namespace doorbell {
namespace {

reports::JunitSuite SuiteOf(const CheckedFile& checked) {
  reports::JunitSuite suite(checked.file);
  if (const auto* error = std::get_if<Error>(&checked.result)) {
    suite.AddError("plan", *error);
    return suite;
  }
  for (const Obligation& obligation : std::get<Report>(checked.result).obligations) {
    const Location& at = obligation.location;
    std::string name(NameOf(obligation.kind));
    if (at.line > 0) name += " at " + reports::Where(at, /*with_columns=*/true);
    if (obligation.verdict == Verdict::kProved) {
      suite.AddSuccess(name, at);
    } else if (obligation.verdict == Verdict::kAssumed) {
      suite.AddSkipped(name, at, "assumed: " + obligation.message);
    } else {
      suite.AddFailure(name, at, NameOf(obligation.verdict), obligation.message,
                       RenderFinding(checked.file, obligation));
    }
  }
  return suite;
}

}  // namespace

std::string RenderJunit(const std::vector<CheckedFile>& files) {
  std::vector<reports::JunitSuite> suites;
  suites.reserve(files.size());
  for (const CheckedFile& checked : files) suites.push_back(SuiteOf(checked));
  return reports::RenderSuites(suites);
}

}  // namespace doorbell
