#pragma once

#include "verify/plan/verify.h"

namespace doorbell::reports {

// HTML that draws the arena, with addresses down and launches across, then lists every buffer.
std::string DrawMemory(const verify::Claims& claims);

}  // namespace doorbell::reports
