#pragma once

#include "compiler/report.h"

namespace doorbell {

// A suite for each plan, and a case for each obligation.
std::string RenderJunit(const std::vector<CheckedFile>& files);

}  // namespace doorbell
