// ptxas widens a shared load to take in words that only some paths use. On the others they may be
// unwritten, or another thread's, and no harm is done.
#pragma once

#include "encoder/sass/flow.h"

namespace doorbell::sass {

// For each instruction, a bit for each word of its result that counts as read: of a shared
// load, those that every path reads, if there are any; otherwise `live`, from LiveResultWords.
std::vector<uint8_t> SureResultWords(const Code& code,
                                     const std::vector<std::vector<int>>& successors,
                                     std::vector<uint8_t> live);

}  // namespace doorbell::sass
