#pragma once

#include <string>

#include "compiler/compile.h"
#include "host/codegen/generate.h"
#include "plan/load.h"

namespace doorbell {

// Writes `stem` with each of the form's extensions, all or none. Every choice of the tunables is
// emitted and audited first, as a build is.
void WriteHostProgram(const std::vector<VerifiedProgram>& variants, const LoadedKernels& kernels,
                      codegen::Request request, const std::string& stem);

}  // namespace doorbell
