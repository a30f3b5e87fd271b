#pragma once

#include "verify/ledger/evidence.h"

namespace doorbell::reports {

// HTML that draws what is touched under what is allowed, and marks where the trouble lies.
std::string DrawEvidence(const Evidence& evidence);

}  // namespace doorbell::reports
