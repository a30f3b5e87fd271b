// The reports that flags ask for.
#pragma once

#include "cli/arguments.h"

namespace doorbell::cli {

struct ReportFormat {
  const char* flag;
  const char* help;
  std::string (*render)(const std::vector<CheckedFile>&);
};

inline constexpr std::array<ReportFormat, 4> kReportFormats = {{
    {"--json", "Write the report as JSON; - is standard output", RenderJson},
    {"--junit", "As JUnit XML", RenderJunit},
    {"--sarif", "As SARIF", RenderSarif},
    {"--html", "As one HTML page", RenderHtml},
}};

// Throws Error if a report would overwrite a plan or another report.
void CheckReportPaths(const Arguments& arguments);
// Likewise, if the trace would replace a file that the run reads or writes.
void CheckTracePath(const Arguments& arguments);
bool PrintsReport(const Arguments& arguments);
void WriteReports(const Arguments& arguments, const std::vector<CheckedFile>& files);

}  // namespace doorbell::cli
