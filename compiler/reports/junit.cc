#include "compiler/reports/junit.h"

#include <map>

#include "base/diagnostic.h"
#include "base/element_type.h"
#include "compiler/compile.h"
#include "compiler/reports/markup.h"
#include "program/buffer.h"
#include "program/obligation_kind.h"
#include "program/verdict.h"
#include "verify/ledger/obligation.h"

namespace doorbell {
namespace {

using reports::Escaped;

struct Tally {
  int tests = 0;
  int failures = 0;
  int errors = 0;
  int skipped = 0;

  void Add(const Tally& other) {
    tests += other.tests;
    failures += other.failures;
    errors += other.errors;
    skipped += other.skipped;
  }
  std::string Attributes() const {
    return fmt::format(R"(tests="{}" failures="{}" errors="{}" skipped="{}")", tests, failures,
                       errors, skipped);
  }
};

class Suite {
 public:
  explicit Suite(const CheckedFile& checked) : file_(checked.file) {
    std::visit([&](const auto& result) { Add(result); }, checked.result);
  }

  const Tally& tally() const { return tally_; }
  std::string Render() const {
    return fmt::format("  <testsuite name=\"{}\" {}>\n{}  </testsuite>\n", Escaped(file_),
                       tally_.Attributes(), cases_);
  }

 private:
  void Add(const Error& error) {
    ++tally_.errors;
    AddCase("plan", error.location(),
            fmt::format(R"(<error type="{}" message="{}">{}</error>)", Escaped(error.code()),
                        Escaped(error.what()), Escaped(error.Render())));
  }

  void Add(const Report& report) {
    for (const Obligation& obligation : report.obligations) {
      const Location& at = obligation.location;
      std::string name(NameOf(obligation.kind));
      if (at.line > 0) name += " at " + reports::Where(at, /*with_columns=*/true);
      AddCase(name, at, Outcome(obligation));
    }
  }

  std::string Outcome(const Obligation& obligation) {
    if (obligation.verdict == Verdict::kProved) return "";
    const std::string message = Escaped(obligation.message);
    if (obligation.verdict == Verdict::kAssumed) {
      ++tally_.skipped;
      return fmt::format(R"(<skipped message="assumed: {}"/>)", message);
    }
    ++tally_.failures;
    return fmt::format(R"(<failure type="{}" message="{}">{}</failure>)",
                       NameOf(obligation.verdict), message,
                       Escaped(RenderFinding(file_, obligation)));
  }

  void AddCase(std::string name, const Location& at, const std::string& outcome) {
    ++tally_.tests;
    // CI systems follow a case from run to run by its name, so none may repeat.
    if (const int uses = ++names_[name]; uses > 1) name += fmt::format(" ({})", uses);
    cases_ += fmt::format(R"(    <testcase classname="{}" name="{}" file="{}"{}>{}</testcase>{})",
                          Escaped(file_), Escaped(name), Escaped(at.file ? at.file->name : file_),
                          at.line > 0 ? fmt::format(R"( line="{}")", at.line) : "", outcome, '\n');
  }

  std::string file_;
  Tally tally_;
  std::string cases_;
  std::map<std::string, int> names_;
};

}  // namespace

std::string RenderJunit(const std::vector<CheckedFile>& files) {
  Tally total;
  std::string suites;
  for (const CheckedFile& checked : files) {
    const Suite suite(checked);
    total.Add(suite.tally());
    suites += suite.Render();
  }
  return fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="doorbell" {}>
{}</testsuites>
)",
                     total.Attributes(), suites);
}

}  // namespace doorbell
