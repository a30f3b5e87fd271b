#include "encoder/sass/printer.h"

#include <fmt/core.h>

#include <utility>

#include "encoder/sass/codec.h"
#include "encoder/sass/table.h"

namespace doorbell::sass {
namespace {

using Kind = Operand::Kind;

std::string PrintValue(const Operand& operand, bool signed_immediate = false) {
  const auto numbered = [&](std::string_view file, char hardwired) {
    return operand.IsHardwired() ? fmt::format("{}{}", file, hardwired)
                                 : fmt::format("{}{}", file, operand.value);
  };
  switch (operand.kind) {
    case Kind::kRegister:
      return numbered("R", 'Z');
    case Kind::kUniform:
      return numbered("UR", 'Z');
    case Kind::kPredicate:
      return numbered(operand.negated ? "!P" : "P", 'T');
    case Kind::kConstant:
      return fmt::format("c[{:#x}][{:#x}]", operand.bank, operand.value);
    default:
      return fmt::format("{:#x}", signed_immediate ? operand.value : operand.value & 0xffffffff);
  }
}

std::string PrintAddress(const Instruction& in, bool is_pair) {
  if (in.a == kRz && in.number != 0) {
    return fmt::format("[{:#x}]", in.op == Op::kLdsm ? in.number : in.number & 0xffffff);
  }
  return fmt::format("[{}{}{}]", PrintValue(in.a), is_pair ? ".64" : "",
                     in.number == 0 ? "" : fmt::format("+{:#x}", in.number));
}

// Empty for an operand that leaves no trace.
std::string PrintOperand(const OperandSpec& spec, const Instruction& in, uint64_t offset) {
  switch (spec.codec) {
    case Codec::kText:
      return std::string(spec.text);
    case Codec::kDescriptor:
      return "";
    case Codec::kCarry:
      return in.predicate_out == kPt ? "" : PrintValue(in.predicate_out);
    case Codec::kHalfRegister:
      return PrintValue(in.b) + (in.high != 0 ? ".H1_H1" : ".H0_H0");
    case Codec::kAddress:
      return PrintAddress(in, spec.span == Span::kTwo);
    case Codec::kNumber:
      return fmt::format("{:#x}", in.number);
    case Codec::kSpecialRegister:
      return std::string(SpecialRegisterName(in.number));
    case Codec::kBranch:
      return fmt::format("{:#x}", static_cast<int64_t>(offset) + kWordBytes + in.number);
    default: {
      const bool is_bits =
          in.op == Op::kMov || in.op == Op::kLop3 || in.op == Op::kLea || in.op == Op::kLeaHiX;
      return PrintValue(in.*spec.member, !is_bits);
    }
  }
}

// nvdisasm names an IMAD for what its operands make it do.
std::string_view ImadAlias(const Instruction& in) {
  if (in.b.kind == Kind::kUniform || in.c.kind == Kind::kUniform) return "";
  if (in.a == kRz || in.b == kRz || in.b == Imm(0)) return ".MOV";
  if (in.b == Imm(1)) return in.c == kRz ? ".MOV" : ".IADD";
  const bool is_shift = in.b.kind == Kind::kImmediate && in.c == kRz && in.b.value > 0 &&
                        std::has_single_bit(static_cast<uint32_t>(in.b.value));
  return is_shift && in.b.value != 0x10000 ? ".SHL" : "";
}

std::string PrintControl(const Control& control) {
  const auto scoreboard = [](uint8_t number) {
    return number == kNoScoreboard ? '-' : static_cast<char>('0' + number);
  };
  std::string waits;
  for (uint8_t i = 0; i < kScoreboards; ++i) {
    waits += scoreboard((control.wait_mask >> i & 1) != 0 ? i : kNoScoreboard);
  }
  return fmt::format("[B{}:R{}:W{}:{}:S{:02}]", waits, scoreboard(control.read_barrier),
                     scoreboard(control.write_barrier), control.yields ? 'Y' : '-', control.stall);
}

}  // namespace

std::string Print(const Instruction& instruction, uint64_t offset) {
  const OpcodeSpec& spec = SpecOf(instruction.op);
  std::string text =
      instruction.guard == kPt ? "" : fmt::format("@{} ", PrintValue(instruction.guard));
  text += spec.mnemonic;
  if (instruction.op == Op::kImad) text += ImadAlias(instruction);
  for (const ModifierSpec& modifier : spec.modifiers) {
    text += modifier.suffixes[modifier.member != nullptr ? instruction.*modifier.member : 0];
  }
  const char* separator = " ";
  for (const OperandSpec& operand : spec.operands) {
    const std::string printed = PrintOperand(operand, instruction, offset);
    if (!printed.empty()) text += std::exchange(separator, ", ") + printed;
  }
  return text;
}

std::string DescribeWord(const uint8_t* word, uint64_t offset) {
  const auto bits = Load<Word>(word);
  const std::optional<Instruction> instruction = Decode(bits);
  return fmt::format("{:#06x}: {}", offset,
                     instruction ? Print(*instruction, offset) : WordToString(bits));
}

std::string PrintListing(ByteView code) {
  std::string listing;
  for (size_t offset = 0; offset + kWordBytes <= code.size(); offset += kWordBytes) {
    const auto word = Load<Word>(&code[offset]);
    const std::optional<Instruction> instruction = Decode(word);
    const std::string text = instruction
                                 ? fmt::format("{} {} ;", PrintControl(instruction->control),
                                               Print(*instruction, offset))
                                 : "unknown instruction";
    listing += fmt::format("  /*{:04x}*/ {:<80} /* {} */\n", offset, text, WordToString(word));
  }
  return listing;
}

}  // namespace doorbell::sass
