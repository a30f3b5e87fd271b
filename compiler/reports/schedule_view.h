#pragma once

#include "verify/ledger/obligation.h"
#include "verify/plan/verify.h"

namespace doorbell::reports {

// HTML that draws the tree: each repeat round its body, and each launch with its slices, their
// steps, and the verdict of its line.
std::string DrawSchedule(const verify::Claims& claims, const std::vector<Obligation>& obligations);

}  // namespace doorbell::reports
