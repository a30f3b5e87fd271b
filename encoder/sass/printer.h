// Instructions to text, as nvdisasm prints it: "@P0 IADD3 R4, R2, 0x1, RZ".
#pragma once

#include <string>

#include "encoder/sass/instruction.h"
#include "encoder/sass/table.h"
#include "program/target/target.h"

namespace doorbell::sass {

enum class Style {
  kNvdisasm,
  kExact,  // Also shows what nvdisasm hides: every descriptor, and the bits of a NaN.
};

// A branch's target depends on the instruction's own `offset`.
std::string Print(const Instruction& instruction, uint64_t offset, const Target& target,
                  Style style = Style::kNvdisasm);

// Such as "[B-1----:R-:W2:Y:S04]".
std::string PrintControl(const Control& control);

// For messages: "0x0040: " and the instruction in `word`, or its bits if it does not decode.
std::string DescribeWord(const uint8_t* word, uint64_t offset, const Target& target);

}  // namespace doorbell::sass
