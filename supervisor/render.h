// A run's report as text, and in the four formats.
#pragma once

#include <string>

#include "supervisor/run_report.h"

namespace doorbell::supervisor {

// As a compiler's message, with the kernel, the launch and the allocation.
std::string RenderFinding(const RunReport& report, const Reported& finding);
// One line of counts.
std::string RenderCounts(const RunReport& report);

std::string RenderJson(const RunReport& report);
// A suite for each process, with a case for each kernel and for each other failure.
std::string RenderJunit(const RunReport& report);
std::string RenderSarif(const RunReport& report);
std::string RenderHtml(const RunReport& report);

}  // namespace doorbell::supervisor
