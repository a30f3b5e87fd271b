// The registers that a function saves on the stack and restores, such as its return address.
//
//   STL [R1+0x4], R20     R200 = the address, R201 = R20
//   CALL ...
//   LDL R20, [R1+0x4]     R20 = R201, if the address is still R200
//
// What is loaded from the stack is otherwise opaque. To follow these words, each is given two
// registers that the kernel does not use, so that branches and loops treat them as any other.
// This file only guesses the pairs. verify/exec/stack_saves.h checks the addresses, and that no
// other store comes between, so a wrong guess proves nothing.
#pragma once

#include <cstdint>
#include <vector>

#include "encoder/sass/instruction.h"
#include "encoder/sass/operands.h"
#include "verify/cfg/kernel.h"

namespace doorbell::verify {

struct SavedWord {
  sass::Operand address;
  sass::Operand value;
};

// An instruction in one inlined call. `returns` has where each call so far will return to.
struct InlinedInstruction {
  int64_t at;
  const std::vector<int64_t>* returns;
};

// For each, a SavedWord for every word that it saves or restores, or none. Only code from -rdc and
// -G has any.
std::vector<std::vector<SavedWord>> FindSavedWords(
    const Kernel& kernel, const std::vector<InlinedInstruction>& instructions);

// Whether it is the register that holds the address of some SavedWord.
bool HoldsSavedAddress(const sass::RegisterId& id, const Kernel& kernel);

// sass::UsesOf, and also the registers of `saved`, which a save writes and a restore reads.
std::vector<sass::RegisterUse> UsesWithSavedWords(const sass::Instruction& in,
                                                  const std::vector<SavedWord>& saved);

}  // namespace doorbell::verify
