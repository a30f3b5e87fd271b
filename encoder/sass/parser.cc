// Each row with the right mnemonic is tried in turn, and the first that reads the whole text and
// encodes is taken.
#include "encoder/sass/parser.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/diagnostic.h"
#include "base/element_type.h"
#include "base/floats.h"
#include "encoder/sass/codec.h"
#include "encoder/sass/printer.h"

namespace doorbell::sass {
namespace {

using Kind = Operand::Kind;

bool IsWordCharacter(char c) { return absl::ascii_isalnum(c) || c == '_' || c == '$'; }

// A place in the text, and the instruction so far. It is copied in order to go back.
class Attempt {
 public:
  Attempt(std::string_view text, int64_t next_offset, const LabelFinder& find_label,
          Operand descriptor)
      : rest_(text), next_offset_(next_offset), find_label_(&find_label), descriptor_(descriptor) {}

  bool Opens(const Encoding& encoding) {
    in_.op = encoding.op;
    in_.uniform = encoding.uniform;
    if (Take("@")) {
      in_.guard.negated = Take("!");
      const Kind file = encoding.uniform ? Kind::kUniformPredicate : Kind::kPredicate;
      if (!Register(file, in_.guard)) return false;
    }
    if (!TakeWord(encoding.mnemonic)) return false;
    if (encoding.op == Op::kImad) TakeWord(".MOV") || TakeWord(".IADD") || TakeWord(".SHL");
    return true;
  }

  std::optional<Instruction> Finish(const Encoding& encoding) {
    for (const ModifierSpec& modifier : encoding.modifiers) {
      const Choice* choice = Suffix(modifier.choices);
      if (choice == nullptr) return std::nullopt;
      if (modifier.member) modifier.member.Set(in_, choice->value);
    }
    return Operands(encoding.operands, true);
  }

 private:
  std::optional<Instruction> Operands(std::span<const OperandSpec> specs, bool is_first) const {
    if (specs.empty()) {
      return rest_.find_first_not_of(" \t") == std::string_view::npos ? std::optional(in_)
                                                                      : std::nullopt;
    }
    Attempt next = *this;
    if ((is_first || next.Take(",") || specs[0].joined) && next.OneOperand(specs[0])) {
      if (auto whole = next.Operands(specs.subspan(1), false)) return whole;
    }
    return specs[0].optional ? Operands(specs.subspan(1), is_first) : std::nullopt;
  }

  bool OneOperand(const OperandSpec& spec) {
    switch (spec.codec) {
      case Codec::kValue:
      case Codec::kIndexedConstant:
        return Value(spec);
      case Codec::kAddress:
        return Address(spec);
      case Codec::kSpecialRegister:
        for (in_.special_register = 0; in_.special_register <= kSpecialZero;
             ++in_.special_register) {
          const std::string_view name = SpecialRegisterName(in_.special_register);
          if (!name.empty() && TakeWord(name)) return true;
        }
        return false;
      case Codec::kBranch:
        return Target();
      case Codec::kScoreboardSet:
        if (!Take("{")) return false;
        for (int64_t member = 0; Integer(member) && member >= 0 && member < kScoreboards;
             Take(",")) {
          spec.number.Set(in_, spec.number.Get(in_) | 1 << member);
        }
        return Take("}");
      case Codec::kText:
        return TakeWord(spec.text);
      case Codec::kNumber:
      case Codec::kDistance:
        break;
    }
    int64_t number = 0;
    if (!Take(spec.text) || !Integer(number)) return false;
    spec.number.Set(in_, number);
    return true;
  }

  bool Value(const OperandSpec& spec) {
    Operand& operand = in_.*spec.member = {spec.kind, 0};
    if (spec.kind == Kind::kImmediate) return Immediate(spec.literal, operand.value);
    operand.negated = Take({&spec.negation, 1});
    operand.absolute = Take("|");
    if (!(spec.kind == Kind::kConstant ? Constant(spec) : Register(spec.kind, operand))) {
      return false;
    }
    const bool is_closed = !operand.absolute || Take("|");
    if (spec.reuse >= 0 && TakeWord(".reuse")) in_.control.reuse |= 1 << spec.reuse;
    return Part(spec, operand) && (is_closed || Take("|"));
  }

  bool Part(const OperandSpec& spec, Operand& operand) {
    const std::vector<Choice> parts = ParseChoices(spec.parts);
    const Choice* part = Suffix(parts);
    if (part != nullptr) operand.part = part->value;
    return part != nullptr;
  }

  bool Constant(const OperandSpec& spec) {
    Operand& constant = in_.*spec.member;
    int64_t bank = 0;
    if (!Take("c[") || !Integer(bank) || !Take("]") || !Take("[") || bank != (bank & 0xff)) {
      return false;
    }
    constant.bank = bank;
    if (spec.codec == Codec::kIndexedConstant) {
      in_.a = in_.uniform ? UR(kZeroUniform) : kRz;
      if (Register(in_.a.kind, in_.a) && !Take("+")) return Take("]");
    }
    if (!Integer(constant.value)) return false;
    // nvdisasm shows the upper half of a bank as negative.
    const bool is_indexed = spec.codec == Codec::kIndexedConstant && !in_.a.IsHardwired();
    if (!is_indexed && constant.value < 0 && constant.value >= INT16_MIN) constant.value += 1 << 16;
    return Take("]");
  }

  bool Address(const OperandSpec& spec) {
    const bool is_described = spec.uniform == &Instruction::descriptor;
    if (is_described) in_.descriptor = descriptor_;
    if (is_described && Take("policy[")) in_.has_cache_policy = true;
    if (is_described && (in_.has_cache_policy || Take("desc[")) &&
        !(Register(Kind::kUniform, in_.descriptor) && Take("]"))) {
      return false;
    }
    Operand& operand = in_.*spec.member = kRz;
    if (!Take("[")) return false;
    if (Register(spec.kind, operand) && !Part(spec, operand)) return false;
    Take("+");
    if (spec.uniform != nullptr && !is_described) {
      if (!Register(Kind::kUniform, in_.*spec.uniform)) return false;
      Take("+");
    }
    int64_t offset = 0;
    // An address that is only a number is printed without a sign.
    if (Integer(offset) && operand == kRz && offset >> spec.number_bits.width == 0) {
      offset = spec.number_bits.GetSigned(spec.number_bits.Put(offset));
    }
    spec.number.Set(in_, offset);
    return Take("]");
  }

  bool Target() {
    int64_t target = 0;
    if (!Integer(target)) {
      const bool is_quoted = Take("`(");
      const size_t length =
          std::ranges::find_if(rest_, [](char c) { return !IsWordCharacter(c) && c != '.'; }) -
          rest_.begin();
      const std::string_view name = rest_.substr(0, length);
      rest_.remove_prefix(length);
      if (name.empty() || !*find_label_ || (is_quoted && !Take(")")) || !Take("") ||
          !rest_.empty()) {
        return false;
      }
      target = (*find_label_)(name);
    }
    return !__builtin_sub_overflow(target, next_offset_, &in_.distance);
  }

  bool Immediate(Literal literal, int64_t& value) {
    const ElementType half = in_.bf16 != 0 ? ElementType::kBF16 : ElementType::kF16;
    int64_t low = 0;
    const bool read = literal == Literal::kF32   ? Float(ElementType::kF32, value)
                      : literal == Literal::kF64 ? Float(ElementType::kF64, value)
                      : literal == Literal::kHalves
                          ? Float(half, value) && Take(",") && Float(half, low)
                          : Integer(value);
    if (read && literal == Literal::kHalves) value = value << 16 | low;
    if (value >= 0 && value <= UINT32_MAX) value = static_cast<int32_t>(value);
    return read;
  }

  // For f64, the high word, which must be all of it.
  bool Float(ElementType type, int64_t& field) {
    Take("");
    if (rest_.starts_with("0x")) {
      return Integer(field) && field >> 8 * std::min(SizeOf(type), 4) == 0;
    }
    const FloatFormat format = FormatOf(type);
    const bool negative = !Take("+") && Take("-");
    uint64_t bits = format.infinity() | uint64_t{1} << (format.fraction_bits - 1);
    if (!TakeWord("QNAN")) {
      double value = 0;
      const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
      if (error != std::errc()) return false;
      rest_.remove_prefix(end - rest_.data());
      bits = EncodeFloat(value, type);
      if (bits == format.infinity() && !std::isinf(value)) return false;
    }
    if (negative) bits |= format.sign();
    field = static_cast<int64_t>(type == ElementType::kF64 ? bits >> 32 : bits);
    return type != ElementType::kF64 || static_cast<uint32_t>(bits) == 0;
  }

  bool Integer(int64_t& value) {
    Attempt next = *this;
    const bool negative = next.Take("-");
    const int base = next.Take("0x") ? 16 : 10;
    const std::string_view digits = next.rest_;
    int64_t read = 0;
    const auto [end, error] =
        std::from_chars(digits.data(), digits.data() + digits.size(), read, base);
    if (error != std::errc() || read < 0) return false;
    rest_ = digits.substr(end - digits.data());
    value = negative ? -read : read;
    return true;
  }

  // Leaves the text as it was if there is none.
  bool Register(Kind file, Operand& operand) {
    const bool is_predicate = file >= Kind::kPredicate;
    const bool is_uniform = file == Kind::kUniform || file == Kind::kUniformPredicate;
    const int hardwired = is_predicate ? kTruePredicate : is_uniform ? kZeroUniform : kZeroRegister;
    Attempt next = *this;
    int64_t number = hardwired;
    if (!next.Take(std::string(is_uniform ? "U" : "") + (is_predicate ? "P" : "R")) ||
        !(next.TakeWord(is_predicate ? "T" : "Z") ||
          (next.Integer(number) && number >= 0 && number < hardwired))) {
      return false;
    }
    rest_ = next.rest_;
    operand.kind = is_predicate && number == hardwired ? Kind::kPredicate : file;
    operand.value = number;
    return true;
  }

  // The longest that the text starts with.
  const Choice* Suffix(const std::vector<Choice>& choices) {
    const Choice* best = nullptr;
    for (const Choice& choice : choices) {
      const bool matches = choice.suffix.empty() || Attempt(*this).TakeWord(choice.suffix);
      if (matches && (best == nullptr || choice.suffix.size() > best->suffix.size())) {
        best = &choice;
      }
    }
    if (best != nullptr) Take(best->suffix);
    return best;
  }

  bool Take(std::string_view text) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t"), rest_.size()));
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }

  bool TakeWord(std::string_view word) {
    Take("");
    return !(rest_.size() > word.size() && IsWordCharacter(rest_[word.size()])) && Take(word);
  }

  std::string_view rest_;
  int64_t next_offset_;
  const LabelFinder* find_label_;
  Operand descriptor_;
  Instruction in_{.control = {.yields = false}};
};

}  // namespace

Instruction Parse(std::string_view text, uint64_t offset, const Target& target,
                  const LabelFinder& find_label, Operand descriptor) {
  std::string problem = fmt::format("{} has no such instruction", target.name);
  std::optional<Error> flaw;
  for (const Encoding& encoding : EncodingsOf(target)) {
    if (text.find(encoding.mnemonic) == std::string_view::npos) continue;
    Attempt attempt(text, static_cast<int64_t>(offset) + kWordBytes, find_label, descriptor);
    if (!attempt.Opens(encoding)) continue;
    problem = fmt::format("no form of {} on {} has these modifiers and operands", encoding.mnemonic,
                          target.name);
    const std::optional<Instruction> instruction = attempt.Finish(encoding);
    if (!instruction) continue;
    try {
      Encode(*instruction, target);
      return *instruction;
    } catch (const Error& error) {
      flaw = error;
    }
  }
  throw flaw.value_or(Error(problem, "SASS"));
}

Control ParseControl(std::string_view text) {
  Control control;
  if (text.size() == PrintControl(control).size()) {
    const auto scoreboard = [&](size_t at) -> uint8_t {
      return text[at] >= '0' && text[at] < '0' + kScoreboards ? text[at] - '0' : kNoScoreboard;
    };
    control = {static_cast<uint8_t>(((text[18] - '0') * 10 + text[19] - '0') & 15), text[15] == 'Y',
               scoreboard(13), scoreboard(10)};
    for (int i = 0; i < kScoreboards; ++i) control.wait_mask |= (text[2 + i] != '-' ? 1 : 0) << i;
    if (PrintControl(control) == text) return control;
  }
  throw Error("a control code looks like [B0-2---:R-:W3:Y:S04], with a stall of at most 15",
              "SASS");
}

}  // namespace doorbell::sass
