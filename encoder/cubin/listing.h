// Kernels as SASS text, which assemble.h reads back. docs/sass.md has the format.
#pragma once

#include <string>

#include "base/bytes.h"
#include "encoder/cubin/module.h"
#include "program/target/target.h"

namespace doorbell::cubin {

// A line for each word, with its offset and control code. A word that text cannot hold exactly is
// given as its bits.
std::string PrintCode(ByteView code, const Target& target);

std::string PrintModule(const Module& module);

}  // namespace doorbell::cubin
