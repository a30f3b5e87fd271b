// The notation in which the instruction tables are written. For example,
//
//   t.Add({kFadd, "FADD", 0x021, "1237", 0, {ftz, round, sat}, {d, x, y}});
//
// gives FADD's Op, mnemonic and opcode; its forms, here a register, an immediate, a constant or a
// uniform register as the last source; the high bits that are always set; its modifiers; and its
// operands. Modifiers and operands are in printed order. Each form becomes one Encoding. A modifier
//
//   Choose(&I::rounding, 78, "|RM|RP|RZ")
//
// says that the two bits from 78 up hold Instruction::rounding, and gives each value's suffix.
#pragma once

#include "encoder/sass/instruction.h"
#include "encoder/sass/table.h"

namespace doorbell::sass::rows {

using I = Instruction;
using Kind = Operand::Kind;

inline constexpr int kFormShift = 9;  // Where an opcode's form lies.

// What differs between the instruction sets of the targets. table.cc has one for each SassDialect.
struct Dialect {
  // Instructions that only some have.
  bool has_bf16_arithmetic;  // Beyond HFMA2 and HMNMX2: sums, comparisons, MUFU and conversions.
  bool has_dpx;              // VIADD, and the minima and maxima of three or of packed halves.
  bool has_tf32_packing;     // F2FP.TF32.
  bool has_wrapping_i2ip;    // I2IP without .SAT.
  bool has_large_dmma;       // Shapes of 16 rows.
  bool has_stsm;
  bool has_vector_atomics;  // All float atomics then have opcodes of their own.
  bool has_128_bit_atomics;
  bool has_clusters;
  bool has_dependent_launch;  // PTX's griddepcontrol.
  bool has_lepc_of_target;
  bool has_syncs;                // Instructions of their own for PTX's mbarrier.
  bool has_collective_warpsync;  // Every WARPSYNC then takes its mask from a register, or has none.

  // Encodings.
  Bits branch;  // A distance in units of 4 bytes.
  int r2ur_opcode;
  std::string_view popc_inc_choices;  // Which value of ATOMS's operation is POPC.INC.
  bool zero_may_be_pair;              // RZ.64 is a legal address.

  // How nvdisasm prints.
  bool prints_descriptors;
  std::string_view red_mnemonic;
  std::string_view f2fp_types;  // The suffixes for f16 and bf16.
  Literal p2r_mask;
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
  void AddIf(bool has_feature, const Row& row) {
    if (has_feature) Add(row);
  }
  // Also adds its twin on the uniform datapath, which has these forms. Most twins differ in
  // one bit of the opcode; the others give theirs.
  void AddWithTwin(const Row& row, std::string_view mnemonic, std::string_view forms,
                   int opcode = 0);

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
