// The reports that flags ask for.
#pragma once

#include "cli/arguments.h"
#include "compiler/report.h"
#include "compiler/reports/html.h"
#include "compiler/reports/junit.h"
#include "compiler/reports/sarif.h"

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

void WriteReports(const Arguments& arguments, const std::vector<CheckedFile>& files);

}  // namespace doorbell::cli
