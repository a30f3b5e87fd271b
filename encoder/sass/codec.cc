#include "encoder/sass/codec.h"

#include <algorithm>

#include "base/diagnostic.h"
#include "encoder/sass/table.h"

namespace doorbell::sass {
namespace {

using Kind = Operand::Kind;

constexpr BitRange kOpcode{0, 12};
constexpr BitRange kForm{9, 3};
constexpr BitRange kGuard{12, 4};
constexpr BitRange kLowRegister{32, 8};
constexpr BitRange kHighRegister{64, 8};
constexpr BitRange kUniformSource{32, 6};
constexpr BitRange kImmediate{32, 32};
constexpr BitRange kConstantWord{40, 14};
constexpr BitRange kConstantBank{54, 5};
constexpr BitRange kAddressOffset{40, 24};
constexpr BitRange kHasUniform{91, 1};
constexpr BitRange kStall{105, 4};
constexpr BitRange kKeepsIssuing{109, 1};
constexpr BitRange kWriteBarrier{110, 3};
constexpr BitRange kReadBarrier{113, 3};
constexpr BitRange kWaitMask{116, 6};
constexpr int kConstantBanks = 18;

Word Mask(BitRange bits) { return ((Word{1} << bits.width) - 1) << bits.low; }
int64_t Get(Word word, BitRange bits) {
  return static_cast<int64_t>((word & Mask(bits)) >> bits.low);
}
int64_t GetSigned(Word word, BitRange bits) {
  return Get(word, bits) << (64 - bits.width) >> (64 - bits.width);
}
Word Put(BitRange bits, int64_t value) {
  return (static_cast<Word>(value) << bits.low) & Mask(bits);
}

// Operand b gives way when c needs the wide field.
BitRange RegisterBits(const Form& form, const OperandSpec& spec) {
  return spec.member == &Instruction::b && form.c == Kind::kRegister ? kLowRegister : kHighRegister;
}

Word PackPredicate(BitRange bits, const Operand& operand) {
  return Put(bits, operand.value + (operand.negated ? 8 : 0));
}

Operand UnpackPredicate(Word word, BitRange bits) {
  const int value = static_cast<int>(Get(word, bits));
  return value < 8 ? P(value) : !P(value - 8);
}

Word PackValue(Kind kind, BitRange register_bits, const Operand& operand) {
  if (kind == Kind::kRegister) return Put(register_bits, operand.value);
  if (kind == Kind::kUniform) return Put(kUniformSource, operand.value) | Put(kHasUniform, 1);
  if (kind == Kind::kImmediate) return Put(kImmediate, operand.value);
  return Put(kConstantWord, operand.value / 4) | Put(kConstantBank, operand.bank);
}

Operand UnpackValue(Kind kind, BitRange register_bits, Word word) {
  if (kind == Kind::kRegister) return {kind, Get(word, register_bits)};
  if (kind == Kind::kUniform) return {kind, Get(word, kUniformSource)};
  if (kind == Kind::kImmediate) return {kind, GetSigned(word, kImmediate)};
  return Const(GetSigned(word, kConstantWord) * 4, Get(word, kConstantBank));
}

Kind SourceKind(const Form& form, const OperandSpec& spec) {
  return spec.member == &Instruction::b ? form.b : form.c;
}

Word PackOperand(const OperandSpec& spec, const Form& form, const Instruction& in) {
  switch (spec.codec) {
    case Codec::kSource:
      return PackValue(SourceKind(form, spec), RegisterBits(form, spec), in.*spec.member);
    case Codec::kConstant:
      return PackValue(Kind::kConstant, {}, in.*spec.member);
    case Codec::kNegatablePredicate:
      return PackPredicate(spec.bits, in.*spec.member);
    case Codec::kAddress:
      return Put(spec.bits, in.a.value) | Put(kAddressOffset, in.number);
    case Codec::kBranch:
      return Put(spec.bits, in.number / 4);
    default:
      return Put(spec.bits, spec.member != nullptr ? (in.*spec.member).value : in.number);
  }
}

void UnpackOperand(const OperandSpec& spec, const Form& form, Word word, Instruction& out) {
  switch (spec.codec) {
    case Codec::kAddress:
      out.number = GetSigned(word, kAddressOffset);
      [[fallthrough]];
    case Codec::kRegister:
    case Codec::kHalfRegister:
      out.*spec.member = {Kind::kRegister, Get(word, spec.bits)};
      break;
    case Codec::kSource:
      out.*spec.member = UnpackValue(SourceKind(form, spec), RegisterBits(form, spec), word);
      break;
    case Codec::kConstant:
      out.*spec.member = UnpackValue(Kind::kConstant, {}, word);
      break;
    case Codec::kUniform:
    case Codec::kDescriptor:
      out.*spec.member = {Kind::kUniform, Get(word, spec.bits)};
      break;
    case Codec::kPredicate:
    case Codec::kCarry:
    case Codec::kNegatablePredicate:
      out.*spec.member = UnpackPredicate(word, spec.bits);
      break;
    case Codec::kNumber:
    case Codec::kSpecialRegister:
      out.number = Get(word, spec.bits);
      break;
    case Codec::kBranch:
      out.number = GetSigned(word, spec.bits) * 4;
      break;
    case Codec::kText:
      break;
  }
}

// Pack and Unpack cut what does not fit. Their callers go there and back to find out.
Word Pack(const OpcodeSpec& spec, const Form& form, const Instruction& in) {
  Word word = Word{spec.fixed_high} << 64 | spec.fixed_low | spec.opcode | Put(kForm, form.number);
  word |= PackPredicate(kGuard, in.guard);
  for (const ModifierSpec& modifier : spec.modifiers) {
    if (modifier.member != nullptr) {
      word |= Put(modifier.bits, in.*modifier.member ^ int{modifier.inverted});
    }
  }
  for (const OperandSpec& operand : spec.operands) word |= PackOperand(operand, form, in);
  const Control& control = in.control;
  return word | Put(kStall, control.stall) | Put(kKeepsIssuing, control.yields ? 0 : 1) |
         Put(kWriteBarrier, control.write_barrier) | Put(kReadBarrier, control.read_barrier) |
         Put(kWaitMask, control.wait_mask);
}

Instruction Unpack(const OpcodeSpec& spec, const Form& form, Word word) {
  const auto byte = [&](BitRange bits) { return static_cast<uint8_t>(Get(word, bits)); };
  Instruction out{.op = spec.op, .guard = UnpackPredicate(word, kGuard)};
  for (const ModifierSpec& modifier : spec.modifiers) {
    if (modifier.member != nullptr) {
      out.*modifier.member = byte(modifier.bits) ^ int { modifier.inverted };
    }
  }
  for (const OperandSpec& operand : spec.operands) UnpackOperand(operand, form, word, out);
  out.control = {byte(kStall), byte(kKeepsIssuing) == 0, byte(kWriteBarrier), byte(kReadBarrier),
                 byte(kWaitMask)};
  return out;
}

const char* OperandFlaw(const OperandSpec& spec, const Instruction& in) {
  if (spec.codec == Codec::kSpecialRegister && SpecialRegisterName(in.number).empty()) {
    return "the special register is unknown";
  }
  if (spec.codec == Codec::kBranch && in.number % kWordBytes != 0) {
    return "the target is inside a word";
  }
  if (spec.member == nullptr) return nullptr;
  const Operand& operand = in.*spec.member;
  const int span = RegistersSpanned(in, spec.span);
  if (operand.kind == Kind::kConstant) {
    const bool fits = operand.value >= 0 && operand.value % (4 * int64_t{span}) == 0 &&
                      operand.bank < kConstantBanks;
    return fits ? nullptr : "the constant is misaligned or out of range";
  }
  if (operand.kind != Kind::kRegister && operand.kind != Kind::kUniform) return nullptr;
  if (operand.IsHardwired()) {
    const bool needs_pair =
        spec.codec == Codec::kDescriptor || (spec.codec == Codec::kAddress && span == 2);
    return needs_pair ? "a global access needs a real register pair" : nullptr;
  }
  const int limit = operand.kind == Kind::kRegister ? kZeroRegister : kZeroUniform;
  return operand.value % span == 0 && operand.value + span <= limit
             ? nullptr
             : "a register group is misaligned";
}

const char* ControlFlaw(const OpcodeSpec& spec, const Instruction& in) {
  const Control& control = in.control;
  if (!control.yields && (control.stall == 0 || control.stall > 11)) return "this stall must yield";
  if (control.write_barrier == kScoreboards || control.read_barrier == kScoreboards) {
    return "there is no scoreboard 6";
  }
  const bool is_variable = spec.pipe >= Pipe::kMemory;
  if ((control.write_barrier != kNoScoreboard && (!is_variable || in.d.kind == Kind::kNone)) ||
      (control.read_barrier != kNoScoreboard && !is_variable)) {
    return "it cannot raise that scoreboard";
  }
  return nullptr;
}

// Why an instruction whose fields all fit is still not legal, or null.
const char* Flaw(const OpcodeSpec& spec, const Instruction& in) {
  for (const ModifierSpec& modifier : spec.modifiers) {
    const size_t value = modifier.member != nullptr ? in.*modifier.member : 0;
    if (value >= modifier.suffixes.size() || modifier.suffixes[value] == nullptr) {
      return "a modifier has no such value";
    }
  }
  for (const OperandSpec& operand : spec.operands) {
    if (const char* flaw = OperandFlaw(operand, in)) return flaw;
  }
  if (spec.pipe == Pipe::kUniform && in.guard != kPt) return "uniform predicates are not supported";
  // Three addends can carry twice, and how the hardware reports that is not known.
  if (in.op == Op::kIadd3 && in.predicate_out != kPt && in.c != kRz) return "a carry needs RZ as c";
  return ControlFlaw(spec, in);
}

std::span<const Form> FormsOf(const OpcodeSpec& spec) {
  static constexpr Form kOnly{};
  return spec.forms.empty() ? std::span(&kOnly, 1) : std::span(spec.forms);
}

}  // namespace

Word Encode(const Instruction& instruction) {
  const OpcodeSpec& spec = SpecOf(instruction.op);
  const char* flaw = "an operand is of the wrong kind, or a field does not fit";
  for (const Form& form : FormsOf(spec)) {
    const Word word = Pack(spec, form, instruction);
    if (Unpack(spec, form, word) != instruction) continue;
    flaw = Flaw(spec, instruction);
    if (flaw == nullptr) return word;
  }
  throw Error(fmt::format("cannot encode {}: {}", spec.mnemonic, flaw), "ENCODING");
}

std::optional<Instruction> Decode(Word word) {
  for (const OpcodeSpec& spec : OpcodeTable()) {
    for (const Form& form : FormsOf(spec)) {
      if ((spec.opcode | Put(kForm, form.number)) != (word & Mask(kOpcode))) continue;
      const Instruction instruction = Unpack(spec, form, word);
      if (Pack(spec, form, instruction) == word && Flaw(spec, instruction) == nullptr) {
        return instruction;
      }
    }
  }
  return std::nullopt;
}

std::vector<std::optional<Instruction>> DecodeAll(ByteView code) {
  std::vector<std::optional<Instruction>> instructions(code.size() / kWordBytes);
  for (size_t i = 0; i < instructions.size(); ++i) {
    instructions[i] = Decode(Load<Word>(&code[i * kWordBytes]));
  }
  return instructions;
}

std::string WordToString(Word word) {
  return fmt::format("{:016x}_{:016x}", static_cast<uint64_t>(word >> 64),
                     static_cast<uint64_t>(word));
}

}  // namespace doorbell::sass
