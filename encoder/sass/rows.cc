#include "encoder/sass/rows.h"

#include <algorithm>
#include <bit>

#include "encoder/sass/instruction.h"

namespace doorbell::sass::rows {
namespace {

constexpr Word kHasUniform = Word{1} << 91;
constexpr int kUniformOpcode = 0x80;
constexpr int kSlowOpcode = 0x100;  // These have no operand cache.
constexpr std::string_view kHalfParts = "|?|H0_H0|H1_H1";

// The bits for negation, absolute value and halves depend on where in the word an operand lies, and
// not on whether it is b or c.
void SetSigns(Field& field) {
  const bool is_half = field.parts == kHalfParts;
  const int low = field.kind == Kind::kConstant ? 32 : field.bits.low;
  const int negate = low == 24 ? 72 : low == 32 ? 63 : is_half ? 84 : 75;
  if (field.takes_negate) field.negate = {negate, 1};
  if (field.takes_absolute) field.absolute = {low == 24 ? 73 : negate - 1, 1};
  if (is_half && field.takes_parts && field.part.width == 0) {
    field.part = {low == 24 ? 74 : low == 32 ? 60 : 81, 2};
  }
}

void Place(Field& field, int form, bool has_c) {
  const bool c_is_wide = form == 2 || form == 3 || form == 7;
  const bool in_wide_place = !has_c || c_is_wide == (field.member == &I::c);
  if (!in_wide_place || form == 1) {
    field.kind = Kind::kRegister;
    field.bits = {in_wide_place ? 32 : 64, 8};
  } else if (form == 2 || form == 4) {
    static_cast<OperandSpec&>(field) = {.member = field.member,
                                        .kind = Kind::kImmediate,
                                        .bits = {32, 32},
                                        .literal = field.literal};
    field.takes_negate = field.takes_absolute = false;
  } else {
    field.kind = form >= 6 ? Kind::kUniform : Kind::kConstant;
    field.bits = form >= 6 ? Bits{32, 6} : Bits{38, 16};
  }
}

void MakeUniform(Field& field) {
  if (field.kind == Kind::kPredicate) field.kind = Kind::kUniformPredicate;
  if (field.kind != Kind::kRegister) return;
  field.kind = Kind::kUniform;
  field.bits.width = 6;
}

Word VariableBits(const Encoding& encoding) {
  constexpr Bits kControl{105, 21};
  Word bits = kGuardBits.Put(-1) | kControl.Put(-1);
  for (const ModifierSpec& modifier : encoding.modifiers) bits |= modifier.bits.Put(-1);
  for (const OperandSpec& s : encoding.operands) {
    for (const Bits& field :
         {s.bits, s.negate, s.absolute, s.part, s.number_bits, s.uniform_bits}) {
      bits |= field.Put(-1);
    }
    if (s.kind == Kind::kConstant) bits |= kConstantBank.Put(-1);
  }
  return bits;
}

// `form` is 0 for a row that has none.
Encoding Expand(const Row& row, int form, bool uniform, bool is_twin) {
  const bool modelled = !row.mnemonic.starts_with('*');
  Encoding encoding{row.op, uniform, row.mnemonic.substr(modelled ? 0 : 1),
                    Word{row.fixed_high} << 64 | row.fixed_low | row.opcode | form << kFormShift};
  if (form >= 6 || row.forms == "u" || is_twin) encoding.fixed |= kHasUniform;
  const bool has_c = std::ranges::any_of(
      row.fields, [](const Field& field) { return field.is_source && field.member == &I::c; });
  for (Field field : row.fields) {
    if (field.is_source) Place(field, form, has_c);
    SetSigns(field);
    if (is_twin) MakeUniform(field);
    if (field.kind != Kind::kRegister || (row.opcode & kSlowOpcode) != 0) field.reuse = -1;
    encoding.operands.push_back(field);
  }
  encoding.modifiers = row.modifiers;
  encoding.modelled = modelled;
  encoding.variable = VariableBits(encoding);
  return encoding;
}

}  // namespace

Field Field::Negatable(char sign) const {
  return With(&Field::takes_negate, true).With(&Field::negation, sign);
}
Field Field::Float() const {
  return Negatable().With(&Field::takes_absolute, true).As(Literal::kF32);
}
Field Field::Half() const { return Float().With(&Field::parts, kHalfParts).As(Literal::kHalves); }
Field Field::Parts(int low, std::string_view suffixes) const {
  return With(&Field::parts, suffixes).With(&Field::part, Choose({}, low, suffixes).bits);
}

Field Value(Operand I::*member, Kind kind, Bits bits) {
  return {{.member = member, .kind = kind, .bits = bits}};
}
Field Register(Operand I::*member, int low) { return Value(member, Kind::kRegister, {low, 8}); }
Field Uniform(Operand I::*member, int low) { return Value(member, Kind::kUniform, {low, 6}); }
Field Source(Operand I::*member, int reuse) { return {{.member = member, .reuse = reuse}, true}; }
Field Output(Operand I::*member, int low) { return Value(member, Kind::kPredicate, {low, 3}); }
Field Input(Operand I::*member, int low) {
  return Output(member, low).With(&Field::negate, Bits{low + 3, 1}).With(&Field::negation, '!');
}
Field Number(Bits bits, Member member, std::string_view prefix) {
  return {{.codec = Codec::kNumber, .text = prefix, .number = member, .number_bits = bits}};
}
Field Text(std::string_view text) { return {{.codec = Codec::kText, .text = text}}; }

ModifierSpec Choose(Member member, Bits bits, std::string_view suffixes) {
  return {member, bits, ParseChoices(suffixes)};
}
ModifierSpec Choose(Member member, int low, std::string_view suffixes) {
  const auto last = static_cast<unsigned>(std::ranges::count(suffixes, '|'));
  return Choose(member, Bits{low, static_cast<int>(std::bit_width(last))}, suffixes);
}
ModifierSpec Suffix(std::string_view text) { return Choose({}, 0, text); }

void Table::Add(const Row& row, bool uniform) {
  if (row.forms.empty() || row.forms == "u") {
    return encodings.push_back(Expand(row, 0, uniform, false));
  }
  for (const char form : row.forms) encodings.push_back(Expand(row, form - '0', uniform, false));
}

void Table::AddWithTwin(const Row& row, std::string_view mnemonic, std::string_view forms,
                        int opcode) {
  Add(row);
  Row twin = row;
  twin.mnemonic = mnemonic;
  twin.opcode = opcode != 0 ? opcode : row.opcode | kUniformOpcode;
  // Where the row fixes RZ as operand c, its twin fixes URZ.
  if ((row.fixed_high & 0xff) == kZeroRegister) twin.fixed_high ^= kZeroRegister ^ kZeroUniform;
  for (const char form : forms) encodings.push_back(Expand(twin, form - '0', true, true));
}

}  // namespace doorbell::sass::rows
