#pragma once

#include <string>
#include <vector>

#include "compiler/compile.h"
#include "encoder/cubin/load.h"
#include "host/codegen/generate.h"

namespace doorbell {

// `stem` with each of the form's extensions.
std::vector<std::string> HostFiles(const std::string& stem, codegen::Form form);

// Throws Error if one of those is there, but `doorbell host` did not write it.
void ExpectRoomForHostProgram(const std::string& stem, codegen::Form form);

// Writes those files, and never leaves them mixed with an earlier program's. Every choice of the
// tunables is emitted and audited first, as a build is.
void WriteHostProgram(const std::vector<VerifiedProgram>& variants,
                      const cubin::KernelLoader& kernels, codegen::Request request,
                      const std::string& stem);

}  // namespace doorbell
