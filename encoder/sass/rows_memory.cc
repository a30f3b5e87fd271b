// Loads, stores, atomics and fences.
#include <algorithm>

#include "encoder/sass/instruction.h"
#include "encoder/sass/rows.h"
#include "encoder/sass/table.h"

namespace doorbell::sass::rows {
namespace {

using enum Op;

constexpr Bits kOffset{40, 24};

Field Address(Operand I::*member = &I::a, int low = 24, Bits offset = kOffset) {
  return Register(member, low)
      .With(&Field::codec, Codec::kAddress)
      .With(&Field::number, member == &I::a ? Member(&I::offset) : Member(&I::shared_offset))
      .With(&Field::number_bits, offset);
}

Field WithUniform(const Field& address, Operand I::*member, int low) {
  return address.With(&Field::uniform, member).With(&Field::uniform_bits, Bits{low, 6});
}

Row WithAddress(Row row, const Field& address) {
  *std::ranges::find(row.fields, &I::a, &Field::member) = address;
  return row;
}

// The form that has a uniform register is always 4.
Row UniformForm(const Row& plain, const Field& address) {
  Row row = WithAddress(plain, address);
  row.opcode = row.opcode % (1 << kFormShift) | 4 << kFormShift;
  row.forms = "u";
  return row;
}

// A shared or local address may have a uniform register added.
void AddNear(Table& t, const Row& row, int uniform_low) {
  t.Add(row);
  t.Add(UniformForm(row, WithUniform(*std::ranges::find(row.fields, &I::a, &Field::member),
                                     &I::base, uniform_low)));
}

// Where a global or generic access keeps its uniform register, the bit that makes that a
// descriptor, and the bit that makes operand a a pair.
struct FarBits {
  int uniform;
  int is_descriptor;
  int is_pair;
};

// A global or generic address that adds a pair of uniform registers.
Field WithBase(const Table& t, int uniform_low, int is_pair) {
  return WithUniform(Address(), &I::base, uniform_low)
      .Parts(is_pair, "U32|64")
      .With(&Field::zero_may_be_pair, t.dialect.zero_may_be_pair);
}

void AddFarUniform(Table& t, const Row& row, const FarBits& bits) {
  Row described = UniformForm(
      row, WithUniform(Address(), &I::descriptor, bits.uniform).Parts(bits.is_pair, "?|64"));
  described.fixed_high |= uint64_t{1} << (bits.is_descriptor - 64);
  // Where descriptors are not printed, one with a cache policy of its own still is.
  if (!t.dialect.prints_descriptors) {
    described.modifiers.push_back(Choose(&I::has_cache_policy, 101, "|"));
  }
  t.Add(described);
  t.Add(UniformForm(row, WithBase(t, bits.uniform, bits.is_pair)));
}

void AddFar(Table& t, const Row& row, const FarBits& bits) {
  t.Add(row);
  AddFarUniform(t, row, bits);
}

// clang-format off
constexpr uint64_t kWide = 0x100;  // .E: addresses have 64 bits.

struct MemoryFields {
  Field d = Register(&I::d, 16);
  Field data = Register(&I::b, 32);
  Field out = Output(&I::predicate_out, 81);
  Field scaled = Address().Parts(78, "|X4|X8|X16");
  ModifierSpec size = Choose(&I::size, 73, "U8|S8|U16|S16||64|128");
  // The usual policy is held as 0.
  ModifierSpec evict = Choose(&I::eviction, 84, "EF=1|=0|EL|LU|EU|NA");
  ModifierSpec store_order = Choose(&I::ordering, 77,
      "|CONSTANT.PRIVATE|CONSTANT.CTA|CONSTANT.CTA.PRIVATE|STRONG.SM.PRIVATE|STRONG.SM|STRONG.GPU.PRIVATE|"
      "STRONG.GPU|MMIO.GPU|CONSTANT.SM|STRONG.SYS|CONSTANT.SM.PRIVATE|MMIO.SYS|CONSTANT.VC|CONSTANT.VC.PRIVATE|CONSTANT.GPU");
};

void AddLoadsAndStores(Table& t) {
  const auto [d, data, out, scaled, size, evict, store_order] = MemoryFields();
  ModifierSpec load_order = store_order;
  load_order.choices[4].suffix = ".CONSTANT";
  const ModifierSpec prefetch = Choose(&I::prefetch, 68, "|LTC64B|LTC128B|LTC256B");
  AddFar(t, {kLdg, "LDG.E", 0x381, "", kWide, {evict, prefetch, size, load_order}, {out.Optional().Unmodelled(), d, Address()}}, {32, 76, 90});
  AddFar(t, {kStg, "STG.E", 0x386, "", kWide, {evict, size, store_order}, {Address(), data}}, {64, 76, 90});
  const Field far = Address(&I::a, 24, {32, 32});
  AddFar(t, {kLd, "LD.E", 0x980, "", kWide, {evict, prefetch, size, load_order}, {d, far}}, {32, 76, 90});
  t.Add({kSt, "ST.E", 0x385, "", kWide, {evict, size, store_order}, {far, Register(&I::b, 64)}});
  AddFarUniform(t, {kSt, "ST.E", 0x385, "", kWide, {evict, size, store_order}, {Address(), data}}, {64, 76, 90});
  AddNear(t, {kLds, "LDS", 0x984, "", 0, {size}, {d, scaled}}, 32);
  AddNear(t, {kSts, "STS", 0x388, "", 0, {size}, {scaled, data}}, 64);
  AddNear(t, {kLdl, "LDL", 0x983, "", 0, {evict, size}, {d, Address()}}, 32);
  AddNear(t, {kStl, "STL", 0x387, "", 0, {evict, size}, {Address(), data}}, 64);

  const std::vector<ModifierSpec> matrices = {Choose(&I::transposed, 78, "M88|MT88"), Choose(&I::log2_matrices, 72, "|2|4")};
  AddNear(t, {kLdsm, "LDSM.16", 0x83b, "", 0, matrices, {d, Address()}}, 32);
  if (t.dialect.has_stsm) AddNear(t, {kStsm, "STSM.16", 0x844, "", 0, matrices, {Address(), data}}, 64);

  // Operand b is the shared address. With ZFILL, the low bits of the global one count the zeros.
  const std::vector<ModifierSpec> copy = {
      Choose(&I::fills_l1, 81, "BYPASS|"), evict, Choose(&I::prefetch, 71, "|LTC64B|LTC128B|LTC256B"),
      Choose(&I::size, 73, "?|?|?|?||64|128"), Choose(&I::zero_fills, 82, "|ZFILL")};
  const Field to = Address(&I::b, 16, {44, 20});
  const Field from = Address(&I::a, 24, {32, 12});
  const Field reads = Input(&I::predicate_in, 87).Optional();
  t.Add({kLdgsts, "LDGSTS.E", 0xfae, "u", 0x1000, copy, {to, WithUniform(from, &I::descriptor, 64).Parts(70, "?|64"), reads}});
  t.Add({kLdgsts, "LDGSTS.E", 0xfae, "u", 0, copy, {to, WithUniform(from, &I::base, 64).Parts(70, "U32|64"), reads}});
  t.Add({kLdgsts, "LDGSTS.E", 0xdae, "u", 0, copy, {WithUniform(to, &I::c, 64), from.Parts(70, "?|64"), reads}});
  const Row query = {kQspc, "QSPC.E", 0x3aa, "", kWide, {Choose(&I::queried_space, 73, t.dialect.has_clusters ? "G|L|S|D" : "G|L|S")}, {out, d, Address()}};
  t.Add(query);
  t.Add(UniformForm(query, WithBase(t, 32, 90)));
}

void AddAtomics(Table& t) {
  const auto [d, data, out, scaled, size, evict, order] = MemoryFields();
  const ModifierSpec reduction = Choose(&I::atomic, 87, "ADD|MIN|MAX|INC|DEC|AND|OR|XOR");
  const ModifierSpec function = Choose(&I::atomic, 87, "ADD|MIN|MAX|INC|DEC|AND|OR|XOR|EXCH");
  const ModifierSpec type = Choose(&I::size, 73, t.dialect.has_vector_atomics ? "|S32|64|S64=5" : "|S32|64|F32.FTZ.RN|F16x2.RN|S64|F64.RN");
  const ModifierSpec bits = Choose(&I::size, 73, "|S32|64");
  const Field swapped = Register(&I::c, 64);
  constexpr FarBits kAtomic{64, 71, 70};
  constexpr FarBits kReduction{64, 71, 90};
  const std::string_view red = t.dialect.red_mnemonic;
  AddFar(t, {kAtomg, "ATOMG.E", 0x3a8, "", kWide, {function, evict, type, order}, {out.Unmodelled(), d, Address(), data}}, kAtomic);
  AddFar(t, {kAtom, "ATOM.E", 0x38a, "", kWide, {function, evict, type, order}, {out, d, Address(), data}}, kAtomic);
  AddFar(t, {kRed, red, 0x98e, "", kWide, {reduction, evict, type, order}, {Address(), data}}, kReduction);
  if (t.dialect.has_vector_atomics) {
    const std::vector<ModifierSpec> floats = {
        Choose(&I::atomic, 88, "ADD|MIN*|MAX*"), evict,
        Choose(&I::size, Bits{73, 4, 87, 1}, "F16x2.RN=4|F16x4.RN=8|F16x8.RN=9|BF16x2.RN=7|BF16x4.RN=10|BF16x8.RN=11|?|?|?|F32.FTZ.RN=3|F32x2.FTZ.RN=12|F32x4.FTZ.RN=13|?|?|?|F64.RN=6"), order};
    AddFar(t, {kAtomg, "ATOMG.E", 0x3a3, "", kWide, floats, {out.Unmodelled(), d, Address(), data}}, kAtomic);
    AddFar(t, {kAtom, "ATOM.E", 0x3a2, "", kWide, floats, {out, d, Address(), data}}, kAtomic);
    AddFar(t, {kRed, red, 0x9a6, "", kWide, floats, {Address(), data}}, kReduction);
  }
  const ModifierSpec spins = Choose(&I::spins, 88, "|SPIN");
  const ModifierSpec tests = Choose(&I::atomic, 87, "?|CAST=13");
  const ModifierSpec swaps = Choose(&I::atomic, 87, "CAS=12");
  t.Add({kAtomg, "ATOMG.E", 0x3a9, "", kWide, {swaps, evict, bits, order}, {out.Unmodelled(), d, Address(), data, swapped}});
  t.Add({kAtom, "ATOM.E", 0x38b, "", kWide, {swaps, evict, bits, order}, {out, d, Address(), data, swapped}});
  t.Add({kAtom, "ATOM.E", 0x38b, "", kWide, {tests, spins, evict, bits, order}, {out, d, Address(), data, swapped}});
  AddNear(t, {kAtoms, "ATOMS", 0x38c, "", 0, {function, bits}, {d, scaled, data}}, 64);
  t.Add({kAtoms, "ATOMS", 0x38d, "", 0, {swaps, bits}, {d, scaled, data, swapped}});
  t.Add({kAtoms, "ATOMS", 0x38d, "", 0, {tests, spins, bits}, {d, scaled, data, swapped}});
  if (t.dialect.has_128_bit_atomics) {
    const ModifierSpec exchanges = Choose(&I::atomic, 87, "?|?|?|?|?|?|?|?|EXCH");
    const ModifierSpec quad = Choose(&I::size, 73, "?|?|?|?|128=14");
    AddFar(t, {kAtomg, "ATOMG.E", 0x3a8, "", kWide, {exchanges, evict, quad, order}, {out.Unmodelled(), d, Address(), data}}, kAtomic);
    AddFar(t, {kAtom, "ATOM.E", 0x38a, "", kWide, {exchanges, evict, quad, order}, {out, d, Address(), data}}, kAtomic);
    AddNear(t, {kAtoms, "ATOMS", 0x38c, "", 0, {exchanges, quad}, {d, scaled, data}}, 64);
    t.Add({kAtomg, "ATOMG.E", 0x3a9, "", kWide, {swaps, evict, quad, order}, {out.Unmodelled(), d, Address(), data, swapped}});
    t.Add({kAtom, "ATOM.E", 0x38b, "", kWide, {swaps, evict, quad, order}, {out, d, Address(), data, swapped}});
    t.Add({kAtoms, "ATOMS", 0x38d, "", 0, {swaps, quad}, {d, scaled, data, swapped}});
  }
  t.Add({kAtoms, "ATOMS", 0xf8c, "u", 0, {Choose(&I::atomic, 87, t.dialect.popc_inc_choices)},
         {d, WithUniform(scaled, &I::base, 64)}});
}

// PTX's mbarrier: init, arrive and test_wait. sm_86 does the first and the last with STS and LDS.
void AddArrivalBarriers(Table& t) {
  const auto [d, data, out, scaled, size, evict, order] = MemoryFields();
  const ModifierSpec is_64 = Choose(&I::size, 73, "?|?|64");
  t.AddIf(!t.dialect.has_syncs, {kAtoms, "ATOMS", 0xf8c, "u", 0, {Choose(&I::atomic, 87, "?|?|?|?|?|?|?|?|?|ARRIVE=14"), is_64},
                                 {d, WithUniform(scaled, &I::base, 64)}});
  if (!t.dialect.has_syncs) return;
  const ModifierSpec wide = Choose(&I::size, 0, "=2");
  const Field address = WithUniform(Address(), &I::base, 64);
  t.Add({kAtoms, "SYNCS.EXCH.64", 0x5b2, "u", 0x100, {Choose(&I::atomic, 0, "=8"), wide},
         {Uniform(&I::d, 16), Address().With(&Field::kind, Kind::kUniform).With(&Field::bits, Bits{24, 6}), Uniform(&I::b, 32)}}, true);
  t.Add({kAtoms, "SYNCS.ARRIVE.TRANS64.A1T0", 0x9a7, "u", 0x100000, {Choose(&I::atomic, 0, "=15"), wide},
         {d, address, Text("RZ")}, uint64_t{kZeroRegister} << 32});
  t.Add({kAtoms, "SYNCS.PHASECHK.TRANS64", 0x5a7, "u", 0x40, {Choose(&I::atomic, 0, "=16"), wide, Choose(&I::spins, 72, "|TRYWAIT")},
         {out, address, data}});
}

void AddFences(Table& t) {
  t.Add({kLdgdepbar, "LDGDEPBAR", 0x9af, "", 0, {}, {}});
  const Field further = Number({32, 6}, &I::drained_scoreboards).With(&Field::codec, Codec::kScoreboardSet).Optional();
  t.Add({kDepbar, "DEPBAR", 0x91a, "", 0, {Suffix("LE")},
         {Number({44, 3}, &I::scoreboard, "SB"), Number({38, 6}, &I::most_pending), further}, uint64_t{1} << 47});
  t.Add({kMembar, "MEMBAR", 0x992, "", 0, {Choose(&I::fence_kind, 79, "SC|ALL||MMIO"), Choose(&I::fence_scope, 76, "CTA|SM|GPU|SYS|?|VC")}, {}});
  t.Add({kErrbar, "ERRBAR", 0x9ab, "", 0, {}, {}});
  t.AddIf(t.dialect.has_clusters, {kErrbar, "CGAERRBAR", 0x5ab, "", 0, {Choose(&I::cluster_wide, 0, "=1")}, {}});
  t.Add({kCctl, "CCTL", 0x98f, "", 0, {Choose(&I::cache_op, 87, "?|?|?|?|IVALL")}, {}, 0xff000000});
  // A prefetch never faults, and changes nothing.
  t.Add({kCctl, "CCTL.E", 0x98f, "", kWide, {Choose(&I::cache_op, 87, "PF1|PF2")}, {Address(&I::a, 24, {32, 32})}});
}
// clang-format on

}  // namespace

void AddMemoryRows(Table& table) {
  AddLoadsAndStores(table);
  AddAtomics(table);
  AddArrivalBarriers(table);
  AddFences(table);
}

}  // namespace doorbell::sass::rows
