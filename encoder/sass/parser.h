// Text to instructions: the inverse of printer.h. docs/sass.md describes the syntax.
#pragma once

#include <functional>
#include <string_view>

#include "encoder/sass/instruction.h"
#include "encoder/sass/table.h"
#include "program/target/target.h"

namespace doorbell::sass {

// The byte offset of a label. Throws Error for a name that is not one.
using LabelFinder = std::function<int64_t(std::string_view)>;

// Reads one instruction as Print writes it in either style, for a word at `offset`. Its control
// code is left to the caller, but for the operands to reuse. Throws Error.
//
// A float may also be given as its bits, in hexadecimal. A global access that shows no descriptor
// gets `descriptor`.
Instruction Parse(std::string_view text, uint64_t offset, const Target& target,
                  const LabelFinder& find_label = {}, Operand descriptor = UR(4));

// Throws Error for anything but what PrintControl writes.
Control ParseControl(std::string_view text);

}  // namespace doorbell::sass
