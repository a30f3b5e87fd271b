// Instructions to 128-bit words and back. For example,
//
//   Encode({.op = Op::kNop}, kSm86)   is the word 000fc20000000000_0000000000007918
//
// Its low 12 bits, 0x918, are the opcode. The next four, 7, are the guard PT. Bits 105 and up are
// the control code. Decode gives the same Instruction back, and gives nothing for a word with any
// bit that no row of table.h explains.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "encoder/sass/instruction.h"
#include "encoder/sass/table.h"
#include "program/target/target.h"

namespace doorbell::sass {

// Throws Error for anything that the word cannot hold exactly. Nothing is cut to fit.
Word Encode(const Instruction& instruction, const Target& target);

// Succeeds only if every bit of `word` is explained, so that the result encodes back to it.
std::optional<Instruction> Decode(Word word, const Target& target);

// One entry for each whole word.
std::vector<std::optional<Instruction>> DecodeAll(ByteView code, const Target& target);

// The row that holds `instruction`. Throws as Encode does.
const Encoding& EncodingOf(const Instruction& instruction, const Target& target);

// The driver keeps some shared memory for each block, and says in two words of bank 0 where it is.
// Cooperative groups' tiles of several warps meet there. The simulator sets some aside, but proofs
// do not follow it, so an instruction that reads those words is not modelled.
bool AsksForReservedSharedMemory(const Instruction& instruction, const Target& target);

// False for an instruction that decodes, but whose meaning doorbell does not know.
bool IsModelled(const Instruction& instruction, const Target& target);

// As DecodeAll, with nothing in the place of an instruction that is not modelled.
std::vector<std::optional<Instruction>> DecodeModelled(ByteView code, const Target& target);

// Whether the operand has the value that it has in a new Instruction.
bool IsAtDefault(const OperandSpec& spec, const Instruction& instruction);

// "high_low", in hexadecimal.
std::string WordToString(Word word);

}  // namespace doorbell::sass
