#pragma once

#include "program/manifest.h"
#include "verify/verify.h"

namespace doorbell::verify {

// `emission`: the bytes decode to the proved launches and images, each launch is ordered and
// flushed before the next, and everything lies where it was placed. That holds for every run, once
// it is patched, and for the list of launches.
Obligation AuditEmission(const VerifiedProgram& proved, const Build& build);

}  // namespace doorbell::verify
