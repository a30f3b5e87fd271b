// Reads SASS text. docs/sass.md has the format.
#pragma once

#include <string>

#include "encoder/cubin/module.h"
#include "program/target/target.h"

namespace doorbell::cubin {

inline constexpr uint64_t kSassBytesLimit = uint64_t{256} << 20;

// `target` is used where the text names none; without either, it is sm_86. `name` is what messages
// call the text. Both throw Error at the first mistake.
Module Assemble(const std::string& name, std::string_view text, const Target* target = nullptr);
Module AssembleFile(const std::string& path, const Target* target = nullptr);

}  // namespace doorbell::cubin
