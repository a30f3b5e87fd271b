// The sm_86 instruction table. Encoding, decoding, printing and register use all follow it.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "encoder/sass/instruction.h"

namespace doorbell::sass {

// Decides latency. The last two finish when they finish, so scoreboards guard them.
enum class Pipe : uint8_t {
  kAlu,
  kFma,
  kWide,
  kHalf,
  kTensor,
  kUniform,
  kFlow,
  kMemory,
  kVariable
};

struct BitRange {
  int low = 0;
  int width = 0;
};

enum class Codec : uint8_t {
  kRegister,
  kHalfRegister,  // Printed with the half that `high` selects.
  kSource,        // Operand b or c; the form says what it is and where.
  kUniform,
  kDescriptor,  // A uniform pair that is encoded but not printed.
  kPredicate,
  kCarry,  // A predicate that is not printed when it is PT.
  kNegatablePredicate,
  kConstant,
  kAddress,  // A register, with `number` as its signed offset.
  kNumber,
  kSpecialRegister,
  kBranch,
  kText,  // Part of the opcode's fixed bits.
};

// How many registers an operand spans.
enum class Span : uint8_t { kOne, kTwo, kFour, kBySize, kByMatrices };

struct OperandSpec {
  Codec codec;
  Operand Instruction::*member = nullptr;
  BitRange bits;
  Span span = Span::kOne;
  std::string_view text;
};

struct ModifierSpec {
  uint8_t Instruction::*member;  // Null for a suffix that is always there.
  BitRange bits;
  std::vector<const char*> suffixes;  // By value; null where there is no such value.
  bool inverted = false;
};

// What operands b and c are. Its number is bits 9 to 11 of the word.
struct Form {
  int number;
  Operand::Kind b;
  Operand::Kind c;
};

struct OpcodeSpec {
  Op op;
  std::string_view mnemonic;
  uint16_t opcode;      // Bits 0 to 11, less the form's if it has forms.
  uint64_t fixed_high;  // Bits 64 and up that are always set.
  Pipe pipe;
  std::vector<Form> forms;
  std::vector<ModifierSpec> modifiers;
  std::vector<OperandSpec> operands;  // In printed order.
  uint64_t fixed_low = 0;
};

std::span<const OpcodeSpec> OpcodeTable();
const OpcodeSpec& SpecOf(Op op);
int RegistersSpanned(const Instruction& instruction, Span span);
// Empty for a special register that is not known.
std::string_view SpecialRegisterName(int64_t number);

}  // namespace doorbell::sass
