#pragma once

#include "program/build/launch_graph.h"
#include "program/build/manifest.h"
#include "verify/ledger/obligation.h"
#include "verify/plan/verify.h"

namespace doorbell::verify {

// `emission`: the bytes decode to the proved launches and images, a barrier lies between any two
// launches that may conflict, and everything lies where it was placed. That holds for every run,
// once it is patched, for the list of launches, and for `graphs`, which are by entry.
Obligation AuditEmission(const VerifiedProgram& proved, const Build& build,
                         const std::map<size_t, LaunchGraph>& graphs = {});

}  // namespace doorbell::verify
