#pragma once

#include <string>
#include <vector>

#include "encoder/sass/flow.h"
#include "encoder/sass/instruction.h"
#include "encoder/sass/spare_words.h"
#include "program/target/image.h"
#include "program/target/target.h"

namespace doorbell::verify {

// An image, decoded once.
struct Kernel {
  Kernel(const Image& image, const Target& target);

  // Such as "0x0040: LDG.E R2, [R2.64] in copy_b32", with the source line if the image has it.
  std::string Describe(size_t index) const;
  const SourceLine* SourceOf(size_t index) const;  // Null if the image does not say.
  uint64_t BankSize(size_t bank) const;            // In bytes; 0 for a bank that it lacks.
  // The instruction's constant operands that do not lie within their banks.
  std::vector<sass::Operand sass::Instruction::*> StrayConstants(size_t index) const;

  const Image& image;
  const Target& target;
  sass::Code code;  // Empty where a word does not decode, or its meaning is not modelled.
  std::vector<std::vector<int>> successors;
  std::vector<uint8_t> live_words;
  std::vector<sass::SpareRole> spare_roles;
  int registers_needed = 0;
  int64_t barriers_needed = 0;
  bool has_copies = false;  // An asynchronous copy, or a commit of or a wait for a group of them.
  bool has_padded_copies = false;
  bool has_strong_writes = false;  // An atomic, or a relaxed or volatile store.
};

}  // namespace doorbell::verify
