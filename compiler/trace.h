#pragma once

#include <string>

#include "program/build/device.h"

namespace doorbell {

// A trace holds at most so many launches, the first of a run.
inline constexpr size_t kTraceLimit = size_t{1} << 16;

// A profiled run as Chrome's JSON trace events, which Perfetto opens. Launches that may run at once
// are on separate tracks, and a warp instruction is drawn as a microsecond.
std::string RenderTrace(const std::vector<SiteProfile>& profile);

}  // namespace doorbell
