// Instructions to 128-bit words and back.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "encoder/sass/instruction.h"

namespace doorbell::sass {

using Word = unsigned __int128;

// Throws Error for anything that the word cannot hold exactly. Nothing is cut to fit.
Word Encode(const Instruction& instruction);

// Succeeds only if encoding the result gives `word` again, so no bit goes unexplained.
std::optional<Instruction> Decode(Word word);

// One entry for each whole word.
std::vector<std::optional<Instruction>> DecodeAll(ByteView code);

// "high_low", in hexadecimal.
std::string WordToString(Word word);

}  // namespace doorbell::sass
