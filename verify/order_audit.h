// The part of `emission` that concerns which launches may run at once. Both audits throw Error at
// the first thing that is wrong, and rest on the audit of the list of launches.
#pragma once

#include "program/launch_graph.h"
#include "program/manifest.h"
#include "verify/verify.h"

namespace doorbell::verify {

// In no run do two launches conflict without one of the list's barriers between them.
void AuditBarriers(const VerifiedProgram& proved, const Build& build);
// A path joins any two launches of the entry that may conflict. It rests on AuditBarriers too, and
// takes an entry of at most kFineGraphLimit launches.
void AuditGraph(const VerifiedProgram& proved, const Build& build, size_t entry,
                const LaunchGraph& graph);

}  // namespace doorbell::verify
