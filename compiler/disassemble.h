#pragma once

#include <ostream>

#include "program/build/manifest.h"

namespace doorbell {

// Lists each kernel's SASS, then each submission's methods, with the QMD fields and parameters of
// every launch. All of it is read from the bytes.
void Disassemble(const Build& build, std::ostream& out);

}  // namespace doorbell
