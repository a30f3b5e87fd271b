#pragma once

#include <span>

#include "program/build/manifest.h"

namespace doorbell::encoder {

// For a build whose bytes and list are written. Each launch's bank 0 follows its QMD.
std::vector<BytePatch> MakePatchTable(const Build& build, std::span<const uint64_t> qmd_addresses);

}  // namespace doorbell::encoder
