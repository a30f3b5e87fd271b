#include "encoder/sass/printer.h"

#include <fmt/core.h>

#include <cmath>
#include <utility>

#include "base/bytes.h"
#include "base/element_type.h"
#include "base/floats.h"
#include "encoder/sass/codec.h"
#include "encoder/sass/opcode_names.h"

namespace doorbell::sass {
namespace {

using Kind = Operand::Kind;

std::string RegisterName(Kind file, int64_t number) {
  const bool is_predicate = file >= Kind::kPredicate;
  const bool is_uniform = file == Kind::kUniform || file == Kind::kUniformPredicate;
  const std::string name = std::string(is_uniform ? "U" : "") + (is_predicate ? "P" : "R");
  if (Operand{file, number}.IsHardwired()) return name + (is_predicate ? "T" : "Z");
  return name + std::to_string(number);
}

// nvdisasm names an IMAD for what its operands make it do.
std::string_view ImadAlias(const Instruction& in) {
  if (in.op != Op::kImad || in.uniform || in.extended != 0) return "";
  if (in.b.kind == Kind::kUniform || in.c.kind == Kind::kUniform) return "";
  const bool adds_nothing = in.c.IsHardwired();
  if (in.a == kRz || in.b == kRz || in.b == Imm(0)) return ".MOV";
  if (in.b == Imm(1)) return adds_nothing ? ".MOV" : ".IADD";
  const bool is_shift = in.b.kind == Kind::kImmediate && adds_nothing && in.b.value > 0 &&
                        std::has_single_bit(static_cast<uint32_t>(in.b.value));
  return is_shift && in.b.value != 0x10000 ? ".SHL" : "";
}

class Printer {
 public:
  Printer(const Instruction& in, uint64_t offset, const Target& target, Style style)
      : in_(in), offset_(offset), target_(target), exact_(style == Style::kExact) {}

  std::string Run() const {
    const Encoding& encoding = EncodingOf(in_, target_);
    std::string text;
    if (in_.guard != kPt) {
      const Kind file = in_.uniform ? Kind::kUniformPredicate : Kind::kPredicate;
      text =
          fmt::format("@{}{} ", in_.guard.negated ? "!" : "", RegisterName(file, in_.guard.value));
    }
    text += encoding.mnemonic;
    text += ImadAlias(in_);
    for (const auto& [member, bits, choices] : encoding.modifiers) {
      for (const Choice& choice : choices) {
        if (!member || choice.value == member.Get(in_)) text += choice.suffix;
      }
    }
    bool is_first = true;
    for (const OperandSpec& spec : encoding.operands) {
      if (spec.optional && IsAtDefault(spec, in_)) continue;
      text += (std::exchange(is_first, false) || spec.joined ? " " : ", ") + PrintOperand(spec);
    }
    return text.substr(0, text.find_last_not_of(' ') + 1);
  }

 private:
  std::string PrintOperand(const OperandSpec& spec) const {
    const int64_t number = spec.number ? spec.number.Get(in_) : 0;
    switch (spec.codec) {
      case Codec::kValue:
      case Codec::kIndexedConstant:
        return Value(spec);
      case Codec::kAddress:
        return Address(spec);
      case Codec::kSpecialRegister:
        return std::string(SpecialRegisterName(number));
      case Codec::kBranch:
        return fmt::format("{:#x}", static_cast<int64_t>(offset_) + kWordBytes + number);
      case Codec::kScoreboardSet: {
        std::string members;
        for (int i = kScoreboards - 1; i >= 0; --i) {
          if ((number >> i & 1) != 0) members += fmt::format("{}{}", members.empty() ? "" : ",", i);
        }
        return "{" + members + "}";
      }
      case Codec::kText:
        return std::string(spec.text);
      case Codec::kNumber:
      case Codec::kDistance:
        break;
    }
    return spec.text.empty() ? fmt::format("{:#x}", number)
                             : fmt::format("{}{}", spec.text, number);
  }

  std::string Value(const OperandSpec& spec) const {
    const Operand& operand = in_.*spec.member;
    if (operand.kind == Kind::kImmediate) return Immediate(spec.literal, operand.value);
    const std::string part = PartSuffix(spec, operand.part).value();
    const bool is_constant = operand.kind == Kind::kConstant;
    std::string text = is_constant ? Constant(spec) : RegisterName(spec.kind, operand.value);
    const bool part_is_inside = operand.kind != Kind::kRegister || spec.part.width == 1;
    if (part_is_inside) text += part;
    if (operand.absolute) text = "|" + text + "|";
    if (operand.negated) text = spec.negation + text;
    if (spec.reuse >= 0 && (in_.control.reuse >> spec.reuse & 1) != 0) text += ".reuse";
    return part_is_inside ? text : text + part;
  }

  std::string Constant(const OperandSpec& spec) const {
    const Operand& constant = in_.*spec.member;
    // nvdisasm shows the upper half of a bank as negative.
    std::string index = fmt::format("{:#x}", static_cast<int16_t>(constant.value));
    if (spec.codec == Codec::kIndexedConstant &&
        (!in_.a.IsHardwired() || constant.value == 0 || in_.uniform)) {
      index = RegisterName(in_.a.kind, in_.a.value) + (constant.value == 0 ? "" : "+" + index);
    }
    const bool is_spaced = !spec.parts.empty() && in_.op != Op::kHfma2Mma;
    return fmt::format("c[{:#x}]{}[{}]", constant.bank, is_spaced ? " " : "", index);
  }

  std::string Address(const OperandSpec& spec) const {
    const Operand& operand = in_.*spec.member;
    const int64_t offset = spec.number.Get(in_);
    const bool is_described = spec.uniform == &Instruction::descriptor;
    const bool has_base = spec.uniform != nullptr && !is_described;
    std::string inside;
    const auto add = [&](const std::string& term) { inside += (inside.empty() ? "" : "+") + term; };
    const bool is_far = has_base && spec.part.width == 1;
    const bool is_spelled = exact_ || PrintsDescriptors(target_);
    const bool shows_zero = is_spelled || in_.op == Op::kLdgsts;
    if (!operand.IsHardwired() || spec.kind == Kind::kUniform ||
        (has_base ? is_far && shows_zero : offset == 0)) {
      add(RegisterName(spec.kind, operand.value) + PartSuffix(spec, operand.part).value());
    }
    if (has_base &&
        (exact_ || in_.op != Op::kLdgsts || !is_far || !(in_.*spec.uniform).IsHardwired())) {
      add(RegisterName(Kind::kUniform, (in_.*spec.uniform).value));
    }
    if (offset != 0) {
      const bool is_absolute =
          inside.empty() && in_.op != Op::kLdsm && in_.op != Op::kStsm && in_.op != Op::kLdgsts;
      add(fmt::format("{:#x}",
                      is_absolute ? spec.number_bits.Get(spec.number_bits.Put(offset)) : offset));
    }
    if (!is_described || (!is_spelled && !in_.has_cache_policy)) return "[" + inside + "]";
    return fmt::format("{}[UR{}][{}]", exact_ && in_.has_cache_policy ? "policy" : "desc",
                       in_.descriptor.value, inside);
  }

  std::string Immediate(Literal literal, int64_t value) const {
    const auto bits = static_cast<uint32_t>(value);
    const ElementType half = in_.bf16 != 0 ? ElementType::kBF16 : ElementType::kF16;
    switch (literal) {
      case Literal::kSigned:
        return fmt::format("{:#x}", value);
      case Literal::kF32:
        return Float(bits, ElementType::kF32, bits);
      case Literal::kF64:
        return Float(uint64_t{bits} << 32, ElementType::kF64, bits);
      case Literal::kHalves:
        return Float(bits >> 16, half, bits >> 16) + ", " +
               Float(bits & 0xffff, half, bits & 0xffff);
      case Literal::kBits:
      case Literal::kHalf:
        break;
    }
    return fmt::format("{:#x}", bits);
  }

  std::string Float(uint64_t bits, ElementType type, uint32_t field) const {
    const FloatFormat format = FormatOf(type);
    const double value = DecodeFloat(bits, type);
    const char sign = (bits & format.sign()) != 0 ? '-' : '+';
    if (std::isnan(value) && exact_) return fmt::format("{:#x}", field);
    if (std::isnan(value)) {
      return fmt::format("{}{}NAN ", sign,
                         (bits >> (format.fraction_bits - 1) & 1) != 0 ? 'Q' : 'S');
    }
    if (std::isinf(value)) return fmt::format("{}INF ", sign);
    if (value == 0 && sign == '-') return "-0.0 ";
    return std::abs(value) < 1e9 ? fmt::format("{:.20g}", value) : fmt::format("{:.20e}", value);
  }

  const Instruction& in_;
  uint64_t offset_;
  const Target& target_;
  bool exact_;
};

}  // namespace

std::string Print(const Instruction& instruction, uint64_t offset, const Target& target,
                  Style style) {
  return Printer(instruction, offset, target, style).Run();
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

std::string DescribeWord(const uint8_t* word, uint64_t offset, const Target& target) {
  const auto bits = Load<Word>(word);
  const std::optional<Instruction> instruction = Decode(bits, target);
  if (instruction) return fmt::format("{:#06x}: {}", offset, Print(*instruction, offset, target));
  const std::string name = NameOfUndecoded(bits, target);
  return fmt::format("{:#06x}: {}{}", offset, WordToString(bits),
                     name.empty() ? "" : fmt::format(" ({})", name));
}

}  // namespace doorbell::sass
