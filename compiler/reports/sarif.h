#pragma once

#include "compiler/report.h"

namespace doorbell {

// SARIF 2.1.0: a result for each obligation that is not proved, and for each plan in error.
std::string RenderSarif(const std::vector<CheckedFile>& files);

}  // namespace doorbell
