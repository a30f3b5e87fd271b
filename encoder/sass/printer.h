#pragma once

#include <string>

#include "base/bytes.h"
#include "encoder/sass/instruction.h"

namespace doorbell::sass {

// As nvdisasm prints it. A branch's target depends on the instruction's own `offset`.
std::string Print(const Instruction& instruction, uint64_t offset);

// For messages: "0x0040: " and the instruction in `word`, or its bits if it does not decode.
std::string DescribeWord(const uint8_t* word, uint64_t offset);

// A line for each word, with its offset, control code and bits.
std::string PrintListing(ByteView code);

}  // namespace doorbell::sass
