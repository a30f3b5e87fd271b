// Instructions that work across the lanes of a warp.
#include "encoder/sass/instruction.h"
#include "encoder/sass/rows.h"
#include "encoder/sass/table.h"

namespace doorbell::sass::rows {

// clang-format off
void AddWarpRows(Table& t) {
  using enum Op;
  const auto [d, a, b, c, out, out2, in, sign, combine] = Common();
  const Field source = a.Reuse(-1);
  const Field ud = Uniform(&I::d, 16);

  const ModifierSpec shuffle = Choose(&I::shuffle, 58, "IDX|UP|DOWN|BFLY");
  const Field lane = Value(&I::b, Kind::kImmediate, {53, 5});
  const Field clamp = Value(&I::c, Kind::kImmediate, {40, 13});
  t.Add({kShfl, "SHFL", 0x389, "", 0, {shuffle}, {out, d, source, Register(&I::b, 32), Register(&I::c, 64)}});
  t.Add({kShfl, "SHFL", 0x589, "", 0, {shuffle}, {out, d, source, Register(&I::b, 32), clamp}});
  t.Add({kShfl, "SHFL", 0x989, "", 0, {shuffle}, {out, d, source, lane, Register(&I::c, 64)}});
  t.Add({kShfl, "SHFL", 0xf89, "", 0, {shuffle}, {out, d, source, lane, clamp}});

  const ModifierSpec vote = Choose(&I::vote, 72, "ALL|ANY|EQ");
  const Field uniform_out = out.With(&Field::kind, Kind::kUniformPredicate);
  t.Add({kVote, "VOTE", 0x806, "", 0, {vote}, {out, in}, 0xff0000});
  t.Add({kVote, "VOTE", 0x806, "", 0, {vote}, {d, out, in}});
  const ModifierSpec to_uniform = Choose(&I::writes_uniform, 0, "=1");
  t.Add({kVote, "VOTEU", 0x886, "", 0, {vote, to_uniform}, {uniform_out, in}, 0x3f0000});
  t.Add({kVote, "VOTEU", 0x886, "", 0, {vote, to_uniform}, {ud, uniform_out, in}});

  const ModifierSpec width = Choose(&I::size, 73, "=4|U64=5");
  t.Add({kMatch, "MATCH", 0x3a1, "", 0, {Choose(&I::matches_any, 79, "ALL|?"), width}, {out, d, source}});
  t.Add({kMatch, "MATCH", 0x3a1, "", 0xe0000, {Choose(&I::matches_any, 79, "?|ANY"), width}, {d, source}});
  t.Add({kRedux, "REDUX", 0x3c4, "", 0, {Choose(&I::redux, 78, "|OR|XOR|SUM|MIN|MAX"), Choose(&I::is_signed, 73, "|S32")}, {ud, source}});
  t.Add({kMovm, "MOVM.16", 0x23a, "", 0, {Suffix("MT88")}, {d, source}});

  const Field rb = Register(&I::b, 32).Reuse(1);
  const Field rc = Register(&I::c, 64);
  const auto shape = [](std::string_view shapes) { return Choose(&I::mma_k, Bits{75, 1, 78, 1}, shapes); };
  t.Add({kHmma, "HMMA", 0x23c, "", 0, {shape("1688=8|16816=16"), Choose(&I::to, 76, "F16=1|F32=2")}, {d, a, rb, rc}});
  t.Add({kHmma, "HMMA", 0x23c, "", 0, {shape("1688=8|16816=16"), Choose(&I::to, 76, "?|F32=2"), Choose(&I::from, 82, "?|BF16")}, {d, a, rb, rc}});
  t.Add({kHmma, "HMMA", 0x23c, "", 0, {shape("1688=8|?|1684=4"), Choose(&I::to, 76, "?|F32=2"), Choose(&I::from, 82, "?|?|TF32")}, {d, a, rb, rc}});
  const auto integers = [&, d = d, a = a](const ModifierSpec& rows, const ModifierSpec& depth) {
    t.Add({kImma, "IMMA", 0x237, "", 0x400,
           {rows, depth, Choose(&I::is_signed, 76, "U8|S8"), Choose(&I::b_is_signed, 78, "U8|S8"), Choose(&I::saturates, 82, "|SAT")},
           {d, a.With(&Field::parts, "ROW"), rb.With(&Field::parts, "COL"), rc}});
  };
  integers(Choose(&I::mma_m, 86, "=8|?"), Choose(&I::mma_k, 75, "8816=16"));
  integers(Choose(&I::mma_m, 86, "?|=16"), Choose(&I::mma_k, 75, "16816=16|16832=32"));
  t.Add({kDmma, "DMMA", 0x23f, "", 0,
         {Choose(&I::dmma_shape, 76, t.dialect.has_large_dmma ? "8x8x4|16x8x4*|16x8x8*|16x8x16*" : "884"), Choose(&I::rounding, 78, "|RM*|RP*|RZ*")},
         {d, a.Float(), rb.Float(), rc.Float()}});
}
// clang-format on

}  // namespace doorbell::sass::rows
