#pragma once

#include "compiler/report.h"

namespace doorbell {

// One page that runs no script and loads nothing else.
std::string RenderHtml(const std::vector<CheckedFile>& files);

}  // namespace doorbell
