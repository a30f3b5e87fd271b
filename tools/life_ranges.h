// Holds sass::UsesOf against `nvdisasm -plr`, which marks each register that an instruction reads
// or writes. The verifier and the simulator share UsesOf, so neither could contradict it.
#pragma once

#include <string>
#include <vector>

#include "encoder/sass/table.h"
#include "program/target/target.h"

namespace doorbell::tools {

// A line for each word whose reads or writes nvdisasm gives otherwise. The words must decode.
// Throws Error.
std::vector<std::string> CompareRegisterUses(const std::vector<sass::Word>& words,
                                             const Target& target);

}  // namespace doorbell::tools
