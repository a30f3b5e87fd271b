#pragma once

#include "program/build/manifest.h"
#include "verify/plan/verify.h"

namespace doorbell::verify {

// The parts of `emission` that concern every run, and not the bytes as they are stored. Both throw
// Error at the first thing that is wrong.

// Each entry's submissions send its own launches, and the patch table sets exactly the bytes that
// depend on params, each to what the source says.
void AuditPatches(const VerifiedProgram& proved, const Build& build);
// The list of launches, with its slices and images, is the source's.
void AuditLaunchList(const VerifiedProgram& proved, const Build& build);

}  // namespace doorbell::verify
