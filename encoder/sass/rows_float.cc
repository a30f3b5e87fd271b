// Float arithmetic and conversions.
#include "encoder/sass/instruction.h"
#include "encoder/sass/rows.h"
#include "encoder/sass/table.h"

namespace doorbell::sass::rows {
namespace {

using enum Op;

// clang-format off
struct FloatModifiers {
  ModifierSpec round = Choose(&I::rounding, 78, "|RM|RP|RZ");
  ModifierSpec ftz = Choose(&I::flush, 80, "|FTZ=2");
  ModifierSpec fmz = Choose(&I::flush, Bits{76, 1, 80, 1}, "|FMZ|FTZ");
  ModifierSpec sat = Choose(&I::saturates, 77, "|SAT");
  ModifierSpec compare = Choose(&I::compare, 76, "F|LT|EQ|LE|GT|NE|GE|NUM|NAN|LTU|EQU|LEU|GTU|NEU|GEU|T");
  ModifierSpec nan = Choose(&I::keeps_nan, 81, "|NAN");
  ModifierSpec xorsign = Choose(&I::xors_signs, 82, "?|XORSIGN");
};

// ptxas never negates an operand of XORSIGN, so what that would do to the sign is not known.
Field NeverNegated(const Field& field) { return field.With(&Field::takes_negate, false); }

void AddSingles(Table& t) {
  const auto [d, a, b, c, out, out2, in, sign, combine] = Common();
  const auto [round, ftz, fmz, sat, compare, nan, xorsign] = FloatModifiers();
  const Field x = a.Float();
  const Field y = b.Float();
  t.Add({kFadd, "FADD", 0x021, "1237", 0, {ftz, round, sat}, {d, x, y.Reuse(2)}});
  t.Add({kFmul, "FMUL", 0x020, "1456", 0, {fmz, Choose(&I::product_scale, 84, "?|D8|D4|D2|=0|M2|M4|M8"), round, sat}, {d, x, y}});
  t.Add({kFfma, "FFMA", 0x023, "1234567", 0, {fmz, round, sat}, {d, x, y, c.Float()}});
  t.Add({kFmnmx, "FMNMX", 0x009, "1456", 0, {ftz, nan}, {d, x, y, in}});
  t.Add({kFmnmx, "FMNMX", 0x009, "1456", 0, {ftz, nan, xorsign}, {d, NeverNegated(x), NeverNegated(y), in}});
  t.Add({kFsel, "FSEL", 0x008, "1456", 0, {ftz}, {d, x, y, in}});
  t.Add({kFset, "FSET.BF", 0x00a, "1456", 0, {compare, ftz, combine}, {d, x, y, in}});
  t.Add({kFsetp, "FSETP", 0x00b, "1456", 0, {compare, ftz, combine}, {out, out2, x, y, in}});
  t.Add({kFchk, "FCHK", 0x102, "1456", 0, {}, {out, x, y}});
  t.Add({kMufu, "MUFU", 0x108, "1456", 0, {Choose(&I::mufu, 74, "COS|SIN|EX2|LG2|RCP|RSQ|?|?|SQRT|TANH")}, {d, y}});
  t.Add({kMufu, "MUFU", 0x108, "1456", 0, {Choose(&I::mufu, 74, "?|?|?|?|?|?|RCP64H|RSQ64H")}, {d, y.As(Literal::kF64)}});
  t.Add({kMufu, "MUFU", 0x108, "156", 0,
         {Choose(&I::mufu, 74, "COS|SIN|EX2|LG2|RCP|RSQ|?|?|SQRT|TANH"),
          Choose(&I::from, 72, t.dialect.has_bf16_arithmetic ? "?|F16=1|BF16=4" : "?|?|F16=1")}, {d, y.Parts(60, "|H1")}});
}

void AddDoubles(Table& t) {
  const auto [d, a, b, c, out, out2, in, sign, combine] = Common();
  const ModifierSpec round = FloatModifiers().round;
  const Field x = a.Float();
  const Field y = b.Float().As(Literal::kF64);
  t.Add({kDadd, "DADD", 0x229, "", 0, {round}, {d, x, Register(&I::b, 64).Float().Reuse(2)}});
  t.Add({kDadd, "DADD", 0x029, "237", 0, {round}, {d, x, y}});
  t.Add({kDmul, "DMUL", 0x028, "1456", 0, {round}, {d, x, y}});
  t.Add({kDfma, "DFMA", 0x02b, "1234567", 0, {round}, {d, x, y, c.Float().As(Literal::kF64)}});
  t.Add({kDsetp, "DSETP", 0x02a, "1237", 0,
         {Choose(&I::compare, 76, "MIN|LT|EQ|LE|GT|NE|GE|NUM|NAN|LTU|EQU|LEU|GTU|NEU|GEU|MAX"), combine},
         {out, out2, x, y.Reuse(2), in}});
}

void AddHalves(Table& t) {
  const auto [d, a, b, c, out, out2, in, sign, combine] = Common();
  const auto [round, ftz, fmz, sat, compare, nan, xorsign] = FloatModifiers();
  const Field x = a.Half();
  const Field y = b.Half();
  const ModifierSpec bf16 = Choose(&I::bf16, 85, "|BF16_V2");
  const std::string_view bf16_if_any = t.dialect.has_bf16_arithmetic ? "|BF16_V2" : "";
  const ModifierSpec relu = Choose(&I::relu, 79, "?|RELU");
  t.Add({kHadd2, "HADD2", 0x030, "1237", 0, {Choose(&I::bf16, 85, bf16_if_any), ftz, sat}, {d, x, y.Reuse(2)}});
  t.Add({kHadd2, "HADD2", 0x030, "137", 0x100, {Choose(&I::to, 78, "?|F32=2"), ftz, sat},
         {d, Text("-RZ"), y.Reuse(2)}, 0xff000000});
  t.Add({kHmul2, "HMUL2", 0x032, "1456", 0, {Choose(&I::bf16, 85, bf16_if_any), fmz, sat}, {d, x, y}});
  t.Add({kHfma2, "HFMA2", 0x031, "1234567", 0, {bf16, fmz, sat}, {d, x, y, c.Half()}});
  t.Add({kHfma2, "HFMA2", 0x031, "1234567", 0, {bf16, fmz, relu}, {d, x, y, c.Half(), in.Optional().Unmodelled()}});
  const Field crossed = b.With(&Field::parts, "?|?|?|?|H0_NH1").With(&Field::part, Bits{60, 2, 86, 1});
  t.Add({kHfma2, "HFMA2", 0x031, "156", 0, {bf16, fmz, sat}, {d, x, crossed, c.Half()}});
  // These take no halves, but keep the places of the signs.
  const auto whole = [](const Field& field) { return field.Half().With(&Field::takes_parts, false); };
  const ModifierSpec mma_bf16 = Choose(&I::bf16, 85, bf16_if_any);
  t.Add({kHfma2Mma, "HFMA2.MMA", 0x035, "1234567", 0, {mma_bf16, fmz, sat}, {d, whole(a), whole(b), whole(c)}});
  t.Add({kHfma2Mma, "HFMA2.MMA", 0x035, "1234567", 0, {mma_bf16, fmz, relu},
         {d, whole(a), whole(b), whole(c), in.Optional().Unmodelled()}});
  t.Add({kHmnmx2, "HMNMX2", 0x040, "1456", 0, {bf16, ftz, nan}, {d, x, y, in}});
  t.Add({kHmnmx2, "HMNMX2", 0x040, "1456", 0, {bf16, ftz, nan, xorsign}, {d, NeverNegated(x), NeverNegated(y), in}});
  t.AddIf(t.dialect.has_dpx, {kHmnmx3, "VHMNMX", 0x047, "1456", 0, {bf16, ftz, nan, Choose(&I::xors_signs, 82, "|XORSIGN*")}, {d, x, y, c.Half().With(&Field::part, Bits{76, 2}), in}});
  const ModifierSpec tested = Choose(&I::bf16, 65, bf16_if_any);
  const ModifierSpec joined = Choose(&I::combine, 69, "AND|OR|XOR");
  t.Add({kHset2, "HSET2", 0x033, "1237", 0, {tested, Choose(&I::gives_float, 71, "|BF"), compare, ftz, joined}, {d, x, y.Reuse(2), in}});
  t.Add({kHsetp2, "HSETP2", 0x034, "1237", 0, {tested, compare, Choose(&I::ands_halves, 71, "|H_AND"), ftz, joined},
         {out, out2, x, y.Reuse(2), in}});
}

// Those with a 64-bit source or result have opcodes of their own.
void AddConversions(Table& t) {
  const auto [d, a, b, c, out, out2, in, sign, combine] = Common();
  const auto [round, ftz, fmz, sat, compare, nan, xorsign] = FloatModifiers();
  const bool has_bf16 = t.dialect.has_bf16_arithmetic;
  const Field single = b.Float();
  const Field wide = single.As(Literal::kF64);
  const Field half = single.Parts(60, "|H1");
  const auto to = [](std::string_view types) { return Choose(&I::to, 75, types); };
  const auto from = [](std::string_view types) { return Choose(&I::from, 84, types); };
  t.Add({kF2f, "F2F", 0x104, "1456", 0, {ftz, to("?|F16|?|?|BF16"), from("?|?|F32"), round}, {d, single}});
  t.AddIf(has_bf16, {kF2f, "F2F", 0x104, "156", 0, {to("?|?|?|?|BF16"), from("?|F16"), round}, {d, half}});
  t.AddIf(has_bf16, {kF2f, "F2F", 0x104, "156", 0, {to("?|F16"), from("?|?|?|?|BF16"), round}, {d, half}});
  t.Add({kF2f, "F2F", 0x110, "1456", 0, {ftz, to("?|?|?|F64"), from("?|?|F32")}, {d, single}});
  t.Add({kF2f, "F2F", 0x110, "156", 0, {to("?|?|?|F64"), from(has_bf16 ? "?|F16|?|?|BF16" : "?|F16")}, {d, half}});
  t.Add({kF2f, "F2F", 0x110, "1456", 0, {ftz, to("?|?|F32"), from("?|?|?|F64"), round}, {d, wide}});
  t.Add({kF2f, "F2F", 0x110, "1456", 0, {to(has_bf16 ? "?|F16|?|?|BF16" : "?|F16"), from("?|?|?|F64"), round}, {d, wide}});

  const ModifierSpec whole = Choose(&I::rounding, 78, "|FLOOR|CEIL|TRUNC");
  const ModifierSpec ntz = Choose(&I::nan_to_zero, 77, "|NTZ");
  const auto to_integer = [](std::string_view types) { return Choose(&I::to, Bits{72, 1, 75, 2}, types); };
  const ModifierSpec narrow = to_integer("U8|S8|U16|S16|U32|");
  const ModifierSpec to_long = to_integer("?|?|?|?|?|?|U64|S64");
  const ModifierSpec from_half = from(has_bf16 ? "?|F16|?|?|BF16" : "?|F16");
  t.Add({kF2i, "F2I", 0x105, "1456", 0, {ftz, narrow, from("?|?|"), whole, ntz}, {d, single}});
  t.Add({kF2i, "F2I", 0x105, "156", 0, {narrow, from_half, whole, ntz}, {d, half}});
  t.Add({kF2i, "F2I", 0x111, "1456", 0, {ftz, to_long, from("?|?|"), whole, ntz}, {d, single}});
  t.Add({kF2i, "F2I", 0x111, "156", 0, {to_long, from_half, whole, ntz}, {d, half}});
  t.Add({kF2i, "F2I", 0x111, "1456", 0, {to_integer("U8|S8|U16|S16|U32||U64|S64"), from("?|?|?|F64"), whole, ntz}, {d, wide}});

  const auto from_integer = [](std::string_view types) { return Choose(&I::from, Bits{74, 1, 84, 2}, types); };
  for (const auto& [opcode, result] : {std::pair{0x106, to(has_bf16 ? "?|F16||?|BF16" : "?|F16|")}, {0x112, to("?|?|?|F64")}}) {
    t.Add({kI2f, "I2F", opcode, "156", 0, {result, from_integer("U8|S8"), round}, {d, b.Parts(60, "|B1|B2|B3")}});
    t.Add({kI2f, "I2F", opcode, "156", 0, {result, from_integer("?|?|U16|S16"), round}, {d, b.Parts(60, "|H1")}});
    t.Add({kI2f, "I2F", opcode, "1456", 0, {result, from_integer("?|?|?|?|U32|?"), round}, {d, b.As(Literal::kBits)}});
    t.Add({kI2f, "I2F", opcode, "1456", 0, {result, from_integer("?|?|?|?|?|"), round}, {d, b}});
  }
  t.Add({kI2f, "I2F", 0x112, "156", 0, {to(has_bf16 ? "?|F16||F64|BF16" : "?|F16||F64"), from_integer("?|?|?|?|?|?|U64|S64"), round}, {d, b}});
  const ModifierSpec nearest_or_cut = Choose(&I::rounding, 78, "|?|?|RZ");
  t.Add({kI2fp, "I2FP", 0x045, "1456", 0, {to("?|?|F32"), from_integer("?|?|?|?|U32|?"), nearest_or_cut}, {d, b.As(Literal::kBits)}});
  t.Add({kI2fp, "I2FP", 0x045, "1456", 0, {to("?|?|F32"), from_integer("?|?|?|?|?|S32"), nearest_or_cut}, {d, b}});

  t.Add({kFrnd, "FRND", 0x107, "1456", 0x1000, {ftz, from("?|?|"), whole}, {d, single}});
  t.Add({kFrnd, "FRND", 0x107, "156", 0x800, {from("?|F16"), whole}, {d, half}});
  t.AddIf(has_bf16, {kFrnd, "FRND", 0x107, "156", 0x2000, {from("?|?|?|?|BF16"), whole}, {d, half}});
  t.Add({kFrnd, "FRND", 0x113, "1456", 0x1800, {from("?|?|?|F64"), whole}, {d, wide}});

  const std::vector<ModifierSpec> packing = {
      Choose(&I::saturates, 77, "|SATFINITE"), Choose(&I::relu, 75, "|RELU"),
      Choose(&I::bf16, 76, t.dialect.f2fp_types), Suffix("PACK_AB"),
      Choose(&I::rounding, 79, "|?|?|RZ")};
  t.Add({kF2fp, "F2FP", 0x03e, "1456", 0xff, packing, {d, a, b.As(Literal::kF32)}});
  // It converts only operand b, to the low half. The other half comes from c, here RZ.
  t.Add({kF2fp, "F2FP", 0x03e, "1456", 0x40ff, {packing[0], packing[1], packing[2], Suffix("MERGE_C"), packing[4]},
         {d, b.As(Literal::kF32), Text("RZ")}, 0xff000000});
  t.AddIf(t.dialect.has_tf32_packing, {kF2fpTf32, "F2FP", 0x03e, "1456", 0x24050ff,
               {packing[1], Suffix("TF32.F32.PACK_B"), packing[4]}, {d, b.As(Literal::kF32)}, 0xff000000});
  t.Add({kF2ip, "F2IP", 0x043, "1234567", 0,
         {Choose(&I::to, 76, "U8|S8"), Suffix("F32"), Choose(&I::nan_to_zero, 74, "|NTZ"), Choose(&I::relu, 75, "|RELU")},
         {d, a, b.As(Literal::kF32), c.As(Literal::kF32).With(&Field::parts, "=0")}});
}
// clang-format on

}  // namespace

void AddFloatRows(Table& table) {
  AddSingles(table);
  AddDoubles(table);
  AddHalves(table);
  AddConversions(table);
}

}  // namespace doorbell::sass::rows
