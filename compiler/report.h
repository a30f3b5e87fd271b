#pragma once

#include <string>
#include <variant>
#include <vector>

#include "base/diagnostic.h"
#include "compiler/compile.h"
#include "verify/ledger/obligation.h"

namespace doorbell {

// For an obligation that is not proved.
std::string RenderFinding(const std::string& file, const Obligation& obligation);
// A message for each note and each obligation that is not proved, but for mere consequences.
std::string RenderFindings(const std::string& file, const Report& report);
// One line, with the verdict.
std::string RenderSummary(const std::string& file, const Report& report);

struct CheckedFile {
  std::string file;
  std::variant<Report, Error> result;
};

std::string RenderJson(const std::vector<CheckedFile>& files);
// Each obligation also has its "seconds", which differ from run to run.
std::string RenderJsonWithTimings(const std::vector<CheckedFile>& files);

}  // namespace doorbell
