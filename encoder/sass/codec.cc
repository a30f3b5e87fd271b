#include "encoder/sass/codec.h"

#include <algorithm>

#include "base/diagnostic.h"
#include "encoder/sass/effects.h"
#include "encoder/sass/operands.h"

namespace doorbell::sass {
namespace {

using Kind = Operand::Kind;

constexpr Bits kStall{105, 4};
constexpr Bits kKeepsIssuing{109, 1};
constexpr Bits kWriteBarrier{110, 3};
constexpr Bits kReadBarrier{113, 3};
constexpr Bits kWaitMask{116, 6};
constexpr Bits kReuse{122, 4};
constexpr int kConstantBanks = 18;
constexpr int kBranchUnit = 4;

bool IsDistance(const OperandSpec& spec) {
  return spec.codec == Codec::kBranch || spec.codec == Codec::kDistance;
}

bool IsIndexedConstant(const OperandSpec& spec, const Instruction& in) {
  return spec.codec == Codec::kIndexedConstant && !in.a.IsHardwired();
}

// An Instruction holds UPT as PT, so that one test finds an absent guard or predicate.
Operand Canonical(Operand operand) {
  if (operand.IsPredicate() && operand.IsHardwired()) operand.kind = Kind::kPredicate;
  return operand;
}

Word PackOperand(const OperandSpec& spec, const Instruction& in) {
  Word word = 0;
  if (spec.number) {
    word |= spec.number_bits.Put(spec.number.Get(in) / (IsDistance(spec) ? kBranchUnit : 1));
  }
  if (spec.member == nullptr) return word;
  const Operand& operand = in.*spec.member;
  if (spec.kind == Kind::kConstant) word |= kConstantBank.Put(operand.bank);
  const Operand& second = spec.uniform != nullptr ? in.*spec.uniform : in.a;
  return word | spec.bits.Put(operand.value) | spec.negate.Put(operand.negated ? 1 : 0) |
         spec.absolute.Put(operand.absolute ? 1 : 0) | spec.part.Put(operand.part) |
         spec.uniform_bits.Put(second.value);
}

void UnpackOperand(const OperandSpec& spec, Word word, Instruction& out) {
  if (spec.number) {
    const bool has_sign = IsDistance(spec) ? !out.is_absolute : spec.codec == Codec::kAddress;
    const int64_t field = has_sign ? spec.number_bits.GetSigned(word) : spec.number_bits.Get(word);
    spec.number.Set(out, field * (IsDistance(spec) ? kBranchUnit : 1));
  }
  if (spec.member == nullptr) return;
  const bool is_signed = spec.bits.width >= 16;
  out.*spec.member =
      Canonical({spec.kind, is_signed ? spec.bits.GetSigned(word) : spec.bits.Get(word),
                 static_cast<uint8_t>(spec.kind == Kind::kConstant ? kConstantBank.Get(word) : 0),
                 spec.negate.Get(word) != 0, spec.absolute.Get(word) != 0,
                 static_cast<uint8_t>(spec.part.Get(word))});
  const auto second = static_cast<int>(spec.uniform_bits.Get(word));
  if (spec.uniform != nullptr) out.*spec.uniform = UR(second);
  if (spec.codec == Codec::kIndexedConstant) out.a = out.uniform ? UR(second) : R(second);
  // What is added to a register is signed. An offset by itself reaches all of a bank's 64 KiB.
  if (spec.kind == Kind::kConstant && !IsIndexedConstant(spec, out)) {
    (out.*spec.member).value = static_cast<uint16_t>((out.*spec.member).value);
  }
}

// Pack drops the bits of a value that does not fit its field. EncodingOf notices, because it
// unpacks the word again and compares.
Word Pack(const Encoding& encoding, const Instruction& in) {
  Word word = encoding.fixed | kGuardBits.Put(in.guard.value + (in.guard.negated ? 8 : 0));
  for (const auto& [member, bits, choices] : encoding.modifiers) {
    if (!member) continue;
    const auto choice = std::ranges::find(choices, member.Get(in), &Choice::value);
    if (choice != choices.end()) word |= bits.Put(choice->encoded);
  }
  for (const OperandSpec& operand : encoding.operands) word |= PackOperand(operand, in);
  const Control& control = in.control;
  return word | kStall.Put(control.stall) | kKeepsIssuing.Put(control.yields ? 0 : 1) |
         kWriteBarrier.Put(control.write_barrier) | kReadBarrier.Put(control.read_barrier) |
         kWaitMask.Put(control.wait_mask) | kReuse.Put(control.reuse);
}

std::optional<Instruction> Unpack(const Encoding& encoding, Word word) {
  const auto byte = [&](Bits bits) { return static_cast<uint8_t>(bits.Get(word)); };
  const int guard = byte(kGuardBits);
  Instruction out{encoding.op, encoding.uniform,
                  Canonical({encoding.uniform ? Kind::kUniformPredicate : Kind::kPredicate,
                             guard % 8, 0, guard >= 8})};
  for (const auto& [member, bits, choices] : encoding.modifiers) {
    const auto choice = std::ranges::find(choices, bits.Get(word), &Choice::encoded);
    if (choice == choices.end()) return std::nullopt;
    if (member) member.Set(out, choice->value);
  }
  for (const OperandSpec& operand : encoding.operands) UnpackOperand(operand, word, out);
  out.control = {byte(kStall),       byte(kKeepsIssuing) == 0, byte(kWriteBarrier),
                 byte(kReadBarrier), byte(kWaitMask),          byte(kReuse)};
  return out;
}

const char* OperandFlaw(const OperandSpec& spec, const Instruction& in) {
  if (spec.codec == Codec::kSpecialRegister &&
      (SpecialRegisterName(in.special_register).empty() || in.special_register == spec.refused)) {
    return "the special register is unknown";
  }
  if (spec.codec == Codec::kBranch && in.distance % kWordBytes != 0) {
    return "the target is inside a word";
  }
  if (spec.text == "SB" && in.scoreboard >= kScoreboards) return "there is no such scoreboard";
  if (spec.member == nullptr) return nullptr;
  const Operand& operand = in.*spec.member;
  if (spec.part.width > 0 && !PartSuffix(spec, operand.part)) return "an operand has no such part";
  if (operand.kind == Kind::kConstant) {
    const int unit = in.op == Op::kLdc ? BytesOf(in.size) : 4 * WordsOf(in, spec.member);
    const bool fits =
        IsIndexedConstant(spec, in) || (operand.value >= 0 && operand.value % unit == 0);
    return fits && operand.bank < kConstantBanks ? nullptr
                                                 : "the constant is misaligned or out of range";
  }
  if (spec.codec == Codec::kAddress && operand.IsHardwired() && operand.part != kPlain &&
      !spec.zero_may_be_pair) {
    return "RZ is neither a pair nor scaled";
  }
  const bool is_absent = spec.uniform == &Instruction::descriptor && in.descriptor.IsHardwired();
  return is_absent ? "a global access needs a real register pair" : nullptr;
}

bool HasMisalignedGroup(const Instruction& in) {
  return std::ranges::any_of(kOperandMembers, [&](Operand Instruction::*member) {
    const Operand& operand = in.*member;
    if (operand.IsHardwired()) return false;
    if (operand.kind != Kind::kRegister && operand.kind != Kind::kUniform) return false;
    const int words = WordsOf(in, member);
    const int limit = operand.kind == Kind::kRegister ? kZeroRegister : kZeroUniform;
    return operand.value % std::min(words, 4) != 0 || operand.value + words > limit;
  });
}

const char* ControlFlaw(const Encoding& encoding, const Instruction& in) {
  const Control& control = in.control;
  if (!control.yields && (control.stall == 0 || control.stall > 11)) return "this stall must yield";
  if (control.write_barrier == kScoreboards || control.read_barrier == kScoreboards) {
    return "there is no scoreboard 6";
  }
  // DEPBAR has some other use for these bits.
  int reusable = in.op == Op::kDepbar && control.reuse == 0b0101 ? control.reuse : 0;
  for (const OperandSpec& spec : encoding.operands) {
    if (spec.reuse >= 0 && !control.yields) reusable |= 1 << spec.reuse;
  }
  if ((control.reuse & ~reusable) != 0) return "that operand cannot be reused here";
  const bool only_reads = encoding.op == Op::kRed || IsStore(encoding.op);
  return only_reads && control.write_barrier != kNoScoreboard ? "it cannot raise that scoreboard"
                                                              : nullptr;
}

// Why an instruction whose fields all fit is still not legal, or null.
const char* Flaw(const Encoding& encoding, const Instruction& in) {
  for (const OperandSpec& operand : encoding.operands) {
    if (const char* flaw = OperandFlaw(operand, in)) return flaw;
  }
  if (HasMisalignedGroup(in)) return "a register group is misaligned";
  if ((in.op == Op::kIadd3 || in.op == Op::kLea) && in.a.negated && in.b.negated) {
    return "a and b cannot both be negated";
  }
  if (in.op == Op::kIadd3 && in.predicate_out == kPt && in.predicate_out2 != kPt) {
    return "a second carry needs a first";
  }
  if (in.op == Op::kBar && in.c == kRz) return "RZ counts no threads";
  if (in.op == Op::kImnmx && (in.predicate_out == kPt) != (in.predicate_out2 == kPt)) {
    return "it sets two predicates or none";
  }
  return ControlFlaw(encoding, in);
}

}  // namespace

bool AsksForReservedSharedMemory(const Instruction& instruction, const Target& target) {
  const int64_t first = target.bank.reserved_shared_place;
  return std::ranges::any_of(std::array{instruction.b, instruction.c}, [&](const Operand& operand) {
    return operand.kind == Kind::kConstant && operand.bank == 0 &&
           (operand.value == first || operand.value == first + 4);
  });
}

const Encoding& EncodingOf(const Instruction& instruction, const Target& target) {
  const char* flaw = "an operand is of the wrong kind, or a field does not fit";
  std::string_view mnemonic;
  for (const Encoding& encoding : EncodingsOf(target)) {
    if (encoding.op != instruction.op) continue;
    if (mnemonic.empty()) mnemonic = encoding.mnemonic;
    if (Unpack(encoding, Pack(encoding, instruction)) != instruction) continue;
    flaw = Flaw(encoding, instruction);
    if (flaw == nullptr) return encoding;
  }
  throw Error(mnemonic.empty() ? fmt::format("{} has no such instruction", target.name)
                               : fmt::format("cannot encode {}: {}", mnemonic, flaw),
              "ENCODING");
}

Word Encode(const Instruction& instruction, const Target& target) {
  return Pack(EncodingOf(instruction, target), instruction);
}

std::optional<Instruction> Decode(Word word, const Target& target) {
  const auto opcode_of = [](const Encoding& e) { return kOpcodeBits.Get(e.fixed); };
  const auto& encodings = EncodingsOf(target);
  const int64_t opcode = kOpcodeBits.Get(word);
  for (auto next = std::ranges::lower_bound(encodings, opcode, {}, opcode_of);
       next != encodings.end() && opcode_of(*next) == opcode; ++next) {
    const Encoding& encoding = *next;
    if ((word & ~encoding.variable) != encoding.fixed) continue;
    const std::optional<Instruction> instruction = Unpack(encoding, word);
    if (instruction && Flaw(encoding, *instruction) == nullptr) return instruction;
  }
  return std::nullopt;
}

std::vector<std::optional<Instruction>> DecodeAll(ByteView code, const Target& target) {
  std::vector<std::optional<Instruction>> instructions(code.size() / kWordBytes);
  for (size_t i = 0; i < instructions.size(); ++i) {
    instructions[i] = Decode(Load<Word>(&code[i * kWordBytes]), target);
  }
  return instructions;
}

bool IsModelled(const Instruction& instruction, const Target& target) {
  const Encoding& encoding = EncodingOf(instruction, target);
  if (AsksForReservedSharedMemory(instruction, target)) return false;
  const auto is_known = [&](const ModifierSpec& m) {
    return !m.member ||
           std::ranges::find(m.choices, m.member.Get(instruction), &Choice::value)->modelled;
  };
  return encoding.modelled && std::ranges::all_of(encoding.modifiers, is_known) &&
         std::ranges::all_of(encoding.operands, [&](const OperandSpec& spec) {
           return !spec.unmodelled || IsAtDefault(spec, instruction);
         });
}

bool IsAtDefault(const OperandSpec& spec, const Instruction& instruction) {
  return spec.member != nullptr ? instruction.*spec.member == Instruction().*spec.member
                                : spec.number.Get(instruction) == 0;
}

std::vector<std::optional<Instruction>> DecodeModelled(ByteView code, const Target& target) {
  std::vector<std::optional<Instruction>> decoded = DecodeAll(code, target);
  for (auto& instruction : decoded) {
    if (instruction && !IsModelled(*instruction, target)) instruction.reset();
  }
  return decoded;
}

std::string WordToString(Word word) {
  return fmt::format("{:016x}_{:016x}", static_cast<uint64_t>(word >> 64),
                     static_cast<uint64_t>(word));
}

}  // namespace doorbell::sass
