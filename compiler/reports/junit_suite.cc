#include "compiler/reports/junit_suite.h"

#include "compiler/reports/markup.h"

namespace doorbell::reports {

void JunitSuite::Tally::Add(const Tally& other) {
  tests += other.tests;
  failures += other.failures;
  errors += other.errors;
  skipped += other.skipped;
}

std::string JunitSuite::Tally::Attributes() const {
  return fmt::format(R"(tests="{}" failures="{}" errors="{}" skipped="{}")", tests, failures,
                     errors, skipped);
}

void JunitSuite::AddSuccess(std::string name, const Location& at) {
  AddCase(std::move(name), at, "");
}

void JunitSuite::AddSkipped(std::string name, const Location& at, std::string_view message) {
  ++tally_.skipped;
  AddCase(std::move(name), at, fmt::format(R"(<skipped message="{}"/>)", Escaped(message)));
}

void JunitSuite::AddFailure(std::string name, const Location& at, std::string_view type,
                            std::string_view message, std::string_view details) {
  ++tally_.failures;
  AddCase(std::move(name), at,
          fmt::format(R"(<failure type="{}" message="{}">{}</failure>)", Escaped(type),
                      Escaped(message), Escaped(details)));
}

void JunitSuite::AddError(std::string name, const Error& error) {
  ++tally_.errors;
  AddCase(std::move(name), error.location(),
          fmt::format(R"(<error type="{}" message="{}">{}</error>)", Escaped(error.code()),
                      Escaped(error.what()), Escaped(error.Render())));
}

void JunitSuite::AddCase(std::string name, const Location& at, const std::string& outcome) {
  ++tally_.tests;
  // CI systems follow a case from run to run by its name, so none may repeat.
  if (const int uses = ++names_[name]; uses > 1) name += fmt::format(" ({})", uses);
  cases_ += fmt::format(R"(    <testcase classname="{}" name="{}" file="{}"{}>{}</testcase>{})",
                        Escaped(name_), Escaped(name), Escaped(at.file ? at.file->name : name_),
                        at.line > 0 ? fmt::format(R"( line="{}")", at.line) : "", outcome, '\n');
}

std::string RenderSuites(const std::vector<JunitSuite>& suites) {
  JunitSuite::Tally total;
  std::string xml;
  for (const JunitSuite& suite : suites) {
    total.Add(suite.tally_);
    xml += fmt::format("  <testsuite name=\"{}\" {}>\n{}  </testsuite>\n", Escaped(suite.name_),
                       suite.tally_.Attributes(), suite.cases_);
  }
  return fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="doorbell" {}>
{}</testsuites>
)",
                     total.Attributes(), xml);
}

}  // namespace doorbell::reports
