// The registers that an instruction reads and writes. An operand may span several:
//
//   @P0 LDG.E.64 R4, desc[UR4][R2.64]   reads P0, R2, R3, UR4 and UR5, and writes R4 and R5
#pragma once

#include <array>
#include <vector>

#include "encoder/sass/effects.h"
#include "encoder/sass/instruction.h"

namespace doorbell::sass {

inline constexpr std::array kOperandMembers = {&Instruction::guard,
                                               &Instruction::d,
                                               &Instruction::predicate_out,
                                               &Instruction::predicate_out2,
                                               &Instruction::a,
                                               &Instruction::b,
                                               &Instruction::c,
                                               &Instruction::predicate_in,
                                               &Instruction::carry_in,
                                               &Instruction::carry_in2,
                                               &Instruction::descriptor,
                                               &Instruction::base};

// How many 32-bit words an operand spans.
int WordsOf(const Instruction& instruction, Operand Instruction::*member);

struct RegisterId {
  Operand::Kind file;
  int64_t number;

  friend auto operator<=>(const RegisterId&, const RegisterId&) = default;
};

struct RegisterUse {
  RegisterId id;
  Operand Instruction::*operand;
  int word;  // Within the operand.

  bool IsWrite() const {
    return operand == &Instruction::d || operand == &Instruction::predicate_out ||
           operand == &Instruction::predicate_out2;
  }
};

// Where NVIDIA's calling convention puts things. Each of 64 bits takes an even register and the
// next.
inline constexpr int kFirstArgumentRegister = 4;  // And the result.
inline constexpr int kReturnAddressRegister = 20;

// Every register, uniform register and predicate but the hardwired ones. An absolute call also
// reads the arguments and return address of a system function, as operand b, and writes all that
// such a function need not keep, as operand d.
std::vector<RegisterUse> UsesOf(const Instruction& instruction);

// How many registers a launch must give each thread for it to run `instruction`.
int RegistersNeeded(const Instruction& instruction);

}  // namespace doorbell::sass
