// Moves, integer arithmetic, bits and predicates.
#include "encoder/sass/instruction.h"
#include "encoder/sass/rows.h"
#include "encoder/sass/table.h"

namespace doorbell::sass::rows {
namespace {

using enum Op;

// clang-format off
void AddMoves(Table& t) {
  const auto [d, a, b, c, out, out2, in, sign, combine] = Common();
  const Field bits = b.As(Literal::kBits);
  const Field ud = Uniform(&I::d, 16);
  const Field special = Number({72, 8}, &I::special_register).With(&Field::codec, Codec::kSpecialRegister)
                            .With(&Field::refused, t.dialect.has_clusters ? -1 : kClusterBlock);
  const ModifierSpec size = Choose(&I::size, 73, "U8|S8|U16|S16||64");
  const Field constant = Value(&I::b, Kind::kConstant, {38, 16});
  const auto indexed = [&](int width) {
    return constant.With(&Field::codec, Codec::kIndexedConstant).With(&Field::uniform_bits, Bits{24, width});
  };

  t.Add({kMov, "MOV", 0x002, "1456", 0xf00, {}, {d, bits}});
  t.Add({kMov, "UMOV", 0x082, "46", 0, {}, {ud, bits}}, true);
  t.AddWithTwin({kSel, "SEL", 0x007, "1456", 0, {}, {d, a, bits, in}}, "USEL", "14");
  t.Add({kPrmt, "PRMT", 0x016, "1234567", 0, {Choose(&I::permute, 72, "|F4E|B4E|RC8|ECL|ECR|RC16")},
         {d, a, bits, c.As(Literal::kBits)}});
  t.Add({kPrmt, "UPRMT", 0x896, "u", 0, {}, {ud, Uniform(&I::a, 24), Value(&I::b, Kind::kImmediate, {32, 32}).As(Literal::kBits), Uniform(&I::c, 64)}}, true);
  t.Add({kPrmt, "UPRMT", 0x296, "u", 0, {}, {ud, Uniform(&I::a, 24), Uniform(&I::b, 32), Uniform(&I::c, 64)}}, true);
  const ModifierSpec byte = Choose(&I::byte, 76, "|B1|B2|B3");
  t.Add({kP2r, "P2R", 0x003, "4", 0, {byte}, {d, Text("PR"), a, b.As(t.dialect.p2r_mask)}});
  t.Add({kP2r, "UP2UR", 0x883, "u", 0, {byte}, {ud, Text("UPR"), Uniform(&I::a, 24), Value(&I::b, Kind::kImmediate, {32, 32}).As(Literal::kBits)}}, true);
  t.Add({kR2p, "R2P", 0x004, "4", 0, {}, {Text("PR"), a.Parts(76, "|B1|B2|B3"), bits}});
  t.Add({kS2r, "S2R", 0x919, "", 0, {}, {d, special}});
  t.Add({kS2r, "S2UR", 0x9c3, "", 0, {}, {ud, special}}, true);
  t.Add({kCs2r, "CS2R", 0x805, "", 0, {Choose(&I::size, 80, "32=4|=5")}, {d, special}});
  t.Add({kLdc, "LDC", 0xb82, "", 0, {size, Choose(&I::constant_indexing, 78, "|IL*|IS*|ISL*")}, {d, indexed(8)}});
  t.Add({kLdc, "ULDC", 0xab9, "", 0, {size}, {ud, constant}}, true);
  t.Add({kLdc, "ULDC", 0xabb, "u", 0, {size}, {ud, indexed(6)}}, true);
  t.Add({kR2ur, "R2UR", t.dialect.r2ur_opcode, "", 0, {}, {out.Optional(), ud, a}});
}

void AddSums(Table& t) {
  const auto [d, a, b, c, out, out2, in, sign, combine] = Common();
  const Field carry = out.Optional();
  const Field carry_in = Input(&I::carry_in, 87);
  const ModifierSpec x = Choose(&I::extended, 74, "?|X");
  constexpr uint64_t kNoCarryIn = 0x7800000;
  constexpr uint64_t kNoCarryOut = 0xe0000;

  t.AddWithTwin({kIadd3, "IADD3", 0x010, "1456", kNoCarryIn | 0x1e000, {},
                 {d, carry, out2.Optional(), a.Negatable(), b.Negatable(), c.Negatable()}}, "UIADD3", "14");
  t.AddWithTwin({kIadd3, "IADD3", 0x010, "1456", 0, {x},
                 {d, carry, out2.Optional(), a.Negatable('~'), b.Negatable('~'), c.Negatable('~'), carry_in,
                  Input(&I::carry_in2, 77)}}, "UIADD3", "14");
  t.AddIf(t.dialect.has_dpx, {kViadd, "VIADD", 0x036, "1456", 0, {Choose(&I::packed, 73, "|16x2")}, {d, a, b.As(Literal::kBits).Negatable()}});

  const Field shift = Number({75, 5}, &I::shift);
  const ModifierSpec hi = Choose(&I::high, 80, "?|HI");
  for (const bool extended : {false, true}) {
    const Field first = a.Negatable(extended ? '~' : '-');
    const Field second = b.As(Literal::kBits).Negatable(extended ? '~' : '-');
    const auto add = [&](Row row, std::string_view twin_forms) {
      if (extended) row.fields.push_back(carry_in);
      if (extended) row.modifiers.insert(row.modifiers.begin() + (row.modifiers.empty() ? 0 : 1), x);
      if (!extended) row.fixed_high |= kNoCarryIn;
      t.AddWithTwin(row, "ULEA", twin_forms);
    };
    add({kLea, "LEA", 0x011, "1456", 0xff, {}, {d, carry, first, second, shift}}, "14");
    add({kLea, "LEA", 0x011, "1456", 0, {hi}, {d, carry, first, second, c, shift}}, "14");
    add({kLea, "LEA", 0x011, "2", 0, {hi}, {d, carry, first, b, c.As(Literal::kBits), shift}}, "2");
    add({kLea, "LEA", 0x011, "1456", 0xff, {hi, Choose(&I::is_signed, 73, "?|SX32")}, {d, carry, first, second, shift}}, "14");
  }

  t.AddWithTwin({kImad, "IMAD", 0x024, "1234567", kNoCarryIn | kNoCarryOut, {sign}, {d, a, b, c.Negatable()}}, "UIMAD", "124");
  t.AddWithTwin({kImad, "IMAD", 0x024, "1234567", kNoCarryOut, {sign, x}, {d, a, b, c.Negatable('~'), carry_in}}, "UIMAD", "124");
  t.AddWithTwin({kImadWide, "IMAD.WIDE", 0x025, "134567", kNoCarryIn, {sign}, {d, carry, a, b, c.Negatable()}}, "UIMAD.WIDE", "14");
  t.AddWithTwin({kImadWide, "IMAD.WIDE", 0x025, "134567", 0, {sign, x}, {d, carry, a, b, c.Negatable('~'), carry_in}}, "UIMAD.WIDE", "14");
  t.Add({kImadHi, "IMAD.HI", 0x027, "134567", kNoCarryIn, {sign}, {d, carry, a, b, c.Negatable()}});
  t.Add({kImadHi, "IMAD.HI", 0x027, "134567", 0, {sign, x}, {d, carry, a, b, c.Negatable('~'), carry_in}});

  const ModifierSpec b_bytes = Choose(&I::b_is_signed, 74, "U8|S8");
  t.Add({kIdp, "IDP.4A", 0x026, "156", 0, {Choose(&I::is_signed, 73, "U8|S8"), b_bytes}, {d, a, b, c.Negatable()}});
  t.Add({kIdp, "IDP.2A", 0x026, "156", 0,
         {Choose(&I::dot_terms, 76, "?|LO=1|?|HI=2"), Choose(&I::is_signed, 73, "U16|S16"), b_bytes}, {d, a, b, c.Negatable()}});
}

void AddRanges(Table& t) {
  const auto [d, a, b, c, out, out2, in, sign, combine] = Common();
  t.Add({kIabs, "IABS", 0x013, "1456", 0, {}, {d, b}});
  t.Add({kImnmx, "IMNMX", 0x017, "1456", 0, {sign}, {d, a, b, in}});
  const ModifierSpec is_vimnmx = Choose(&I::is_vimnmx, 0, "=1");
  const ModifierSpec relu = Choose(&I::relu, 76, "|RELU");
  const std::vector<ModifierSpec> words = {Choose(&I::is_signed, 72, "U32|"), relu};
  const std::vector<ModifierSpec> halves = {Choose(&I::is_signed, 72, "U16x2|S16x2"), Choose(&I::packed, 73, "?|"), relu};
  for (std::vector<ModifierSpec> type : {words, halves}) {
    t.AddIf(t.dialect.has_dpx, {kImnmx3, "VIMNMX3", 0x00f, "1456", 0, type, {d, a, b.As(Literal::kBits), c, in}});
    t.AddIf(t.dialect.has_dpx, {kViaddmnmx, "VIADDMNMX", 0x046, "1234567", 0, type, {d, a, b.As(Literal::kBits).Negatable(), c.As(Literal::kBits), in}});
    type.push_back(is_vimnmx);
    t.AddIf(t.dialect.has_dpx, {kImnmx, "VIMNMX", 0x048, "1456", 0x7e0000, type, {d, a, b, in}});
  }
  t.AddIf(t.dialect.has_dpx, {kImnmx, "VIMNMX", 0x048, "1456", 0, {halves[0], halves[1], is_vimnmx}, {d, out, out2, a, b, in}});
  const Field bits_b = b.As(Literal::kBits);
  const Field bits_c = c.As(Literal::kBits);
  t.Add({kVabsdiff, "VABSDIFF", 0x014, "1234567", 0, {sign}, {d, out.Optional().Unmodelled(), a, bits_b, bits_c}});
  t.Add({kVabsdiff4, "VABSDIFF4", 0x015, "1234567", 0, {Choose(&I::is_signed, 73, "U8|"), Choose(&I::accumulates, 75, "|ACC")},
         {d, out.Optional().Unmodelled(), a, bits_b, bits_c}});
  t.Add({kI2i, "I2I", 0x038, "1456", 0, {Choose(&I::to, 76, "U8|S8|U16|S16"), Suffix("S32.SAT")}, {d, b}});
  t.Add({kI2ip, "I2IP", 0x039, "1456", 0,
         {Choose(&I::to, 76, "U8|S8|U16|S16"), Suffix("S32"), Choose(&I::saturates, 74, t.dialect.has_wrapping_i2ip ? "*|SAT" : "SAT=1")}, {d, a, b, c}});
}

void AddBitsAndTests(Table& t) {
  const auto [d, a, b, c, out, out2, in, sign, combine] = Common();
  const Field bits = b.As(Literal::kBits);
  const ModifierSpec wraps = Choose(&I::wraps, 75, "|W");
  t.AddWithTwin({kShf, "SHF", 0x019, "1234567", 0,
                 {Choose(&I::right, 76, "L|R"), wraps, Choose(&I::shift_type, 73, "S64|U64|S32|U32"), Choose(&I::high, 80, "|HI")},
                 {d, a, bits, c.As(Literal::kBits)}}, "USHF", "124");
  t.AddWithTwin({kLop3, "LOP3.LUT", 0x012, "1456", 0, {Choose(&I::ands_predicate, 80, "|PAND")},
                 {out.Optional(), d, a, bits, c, Number({72, 8}, &I::truth_table), Input(&I::carry_in, 87)}}, "ULOP3.LUT", "14");
  t.AddWithTwin({kBmsk, "BMSK", 0x01b, "1456", 0, {wraps}, {d, a, bits}}, "UBMSK", "14");
  t.AddWithTwin({kSgxt, "SGXT", 0x01a, "1456", 0, {wraps, sign}, {d, a, bits}}, "USGXT", "14");
  t.AddWithTwin({kFlo, "FLO", 0x100, "1456", 0, {sign, Choose(&I::from_top, 74, "|SH")},
                 {d, out.Optional().Unmodelled(), bits.Negatable('~')}}, "UFLO", "14", 0xbd);
  t.AddWithTwin({kPopc, "POPC", 0x109, "1456", 0, {}, {d, bits.Negatable('~')}}, "UPOPC", "14", 0xbf);
  t.AddWithTwin({kBrev, "BREV", 0x101, "1456", 0, {}, {d, bits}}, "UBREV", "14", 0xbe);

  const ModifierSpec compare = Choose(&I::compare, 76, "F|LT|EQ|LE|GT|NE|GE|T");
  t.AddWithTwin({kIsetp, "ISETP", 0x00c, "1456", 0x70, {compare, sign, combine}, {out, out2, a, b, in}}, "UISETP", "14");
  t.AddWithTwin({kIsetp, "ISETP", 0x00c, "1456", 0, {compare, sign, combine, Choose(&I::extended, 72, "?|EX")},
                 {out, out2, a, b, in, Input(&I::carry_in, 68)}}, "UISETP", "14");

  const Field table = Number({64, 3, 72, 5}, &I::truth_table);
  const Field table2 = Number({16, 8}, &I::truth_table2);
  const auto up = [](const Field& field) { return field.With(&Field::kind, Kind::kUniformPredicate); };
  const Field p = Input(&I::a, 87);
  const Field q = Input(&I::b, 77);
  const Field r = Input(&I::c, 68);
  t.Add({kPlop3, "PLOP3.LUT", 0x81c, "", 0, {}, {out, out2, p, q, r, table, table2}});
  t.Add({kPlop3, "PLOP3.LUT", 0x81c, "", 0, {Choose(&I::c_is_uniform, 67, "?|")}, {out, out2, p, q, up(r), table, table2}});
  t.Add({kPlop3, "UPLOP3.LUT", 0x89c, "", 0, {}, {up(out), up(out2), up(p), up(q), up(r), table, table2}}, true);
  const auto sign_of = [](const Field& field) { return field.With(&Field::parts, "SIGN"); };
  t.AddWithTwin({kPlop3Signs, "PLOP3.LUT", 0x01f, "156", 0, {}, {out, out2, sign_of(a), sign_of(b), sign_of(c), Number({72, 8}, &I::truth_table), table2}}, "UPLOP3.LUT", "1");
}
// clang-format on

}  // namespace

void AddIntegerRows(Table& table) {
  AddMoves(table);
  AddSums(table);
  AddRanges(table);
  AddBitsAndTests(table);
}

}  // namespace doorbell::sass::rows
