#pragma once

#include "program/build/manifest.h"
#include "program/program.h"

namespace doorbell::verify {

// Checks that each buffer which is a variable lies where the kernels of its cubin look for it, and
// in no other kernel's data. The manifest's buffers and the build's images must have been audited
// already. Throws Error.
void AuditHomes(const Program& program, const Build& build);

}  // namespace doorbell::verify
