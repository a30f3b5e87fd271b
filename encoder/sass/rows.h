// The notation in which the tables are written.
#pragma once

#include "encoder/sass/instruction.h"
#include "encoder/sass/table.h"

namespace doorbell::sass::rows {

using I = Instruction;
using Kind = Operand::Kind;

inline constexpr int kFormShift = 9;  // Where an opcode's form lies.

// What differs between architectures, beyond whole rows.
struct Dialect {
  int sm;
  Bits branch;  // A distance in units of 4 bytes.
  bool prints_descriptors;
};

// An operand, before its form says where it lies.
struct Field : OperandSpec {
  bool is_source = false;  // Placed by the form.
  bool takes_negate = false;
  bool takes_absolute = false;
  bool takes_parts = true;

  Field Negatable(char sign = '-') const;
  Field Float() const;
  Field Half() const;
  Field Parts(int low, std::string_view suffixes) const;
  Field As(Literal style) const { return With(&OperandSpec::literal, style); }
  Field Reuse(int slot) const { return With(&OperandSpec::reuse, slot); }
  Field Optional() const { return With(&OperandSpec::optional, true); }
  Field Unmodelled() const { return With(&OperandSpec::unmodelled, true); }
  Field Joined() const { return With(&OperandSpec::joined, true); }
  Field With(auto member, auto value) const {
    Field changed = *this;
    changed.*member = value;
    return changed;
  }
};

Field Value(Operand I::*member, Kind kind, Bits bits);
Field Register(Operand I::*member, int low);
Field Uniform(Operand I::*member, int low);
Field Source(Operand I::*member, int reuse);
Field Output(Operand I::*member, int low);
// A predicate, with its negation in the next bit.
Field Input(Operand I::*member, int low);
Field Number(Bits bits, Member member, std::string_view prefix = {});
Field Text(std::string_view text);

ModifierSpec Choose(Member member, Bits bits, std::string_view suffixes);
ModifierSpec Choose(Member member, int low, std::string_view suffixes);
// A suffix that is always there.
ModifierSpec Suffix(std::string_view text);

struct Row {
  Op op;
  std::string_view mnemonic;
  int opcode;  // Bits 0 to 11, less the form's if it has forms.
  // A digit for each form: 1 has registers; 2, 3 and 7 an immediate, a constant or a uniform as
  // the last source; 4, 5 and 6 the same as operand b. "u" alone sets the bit that says that there
  // is a uniform operand.
  std::string_view forms;
  uint64_t fixed_high;  // Bits 64 and up that are always set.
  std::vector<ModifierSpec> modifiers;
  std::vector<Field> fields;
  uint64_t fixed_low = 0;
};

class Table {
 public:
  explicit Table(const Dialect& dialect) : dialect(dialect) {}

  // A mnemonic that starts with "*" is decoded, but its meaning is not modelled.
  void Add(const Row& row, bool uniform = false);
  void AddOn(int sm, const Row& row) {
    if (sm == dialect.sm) Add(row);
  }
  // Also adds its twin on the uniform datapath, which has these forms. Most twins differ in
  // one bit of the opcode; the others give theirs.
  void AddWithTwin(const Row& row, std::string_view mnemonic, std::string_view forms,
                   int opcode = 0);
  // For a suffix that only some architectures have.
  std::string_view On(int sm, std::string_view there, std::string_view elsewhere) const {
    return sm == dialect.sm ? there : elsewhere;
  }

  const Dialect dialect;
  std::vector<Encoding> encodings;
};

// The usual operands and modifiers.
struct Common {
  Field d = Register(&I::d, 16);
  Field a = Register(&I::a, 24).Reuse(0);
  Field b = Source(&I::b, 1);
  Field c = Source(&I::c, 2);
  Field out = Output(&I::predicate_out, 81);
  Field out2 = Output(&I::predicate_out2, 84);
  Field in = Input(&I::predicate_in, 87);
  ModifierSpec sign = Choose(&I::is_signed, 73, "U32|");
  ModifierSpec combine = Choose(&I::combine, 74, "AND|OR|XOR");
};

void AddIntegerRows(Table& table);
void AddFloatRows(Table& table);
void AddWarpRows(Table& table);
void AddMemoryRows(Table& table);
void AddControlRows(Table& table);

}  // namespace doorbell::sass::rows
