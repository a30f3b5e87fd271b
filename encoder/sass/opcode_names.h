// Names for words that do not decode.
#pragma once

#include <string>

#include "encoder/sass/table.h"
#include "program/target/target.h"

namespace doorbell::sass {

// Such as "TEX, a texture instruction" or "an unknown form of ULDC". Empty if the opcode tells
// nothing.
std::string NameOfUndecoded(Word word, const Target& target);

}  // namespace doorbell::sass
