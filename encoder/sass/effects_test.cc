#include "encoder/sass/effects.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <stdexcept>
#include <tuple>

#include "encoder/sass/instruction.h"
#include "encoder/sass/parser.h"
#include "encoder/sass/table.h"
#include "program/target/target.h"

namespace doorbell::sass {
namespace {

Instruction Parsed(std::string_view text) { return Parse(text, 0, kSm90, {}, UR(4)); }

bool HasOperand(const Encoding& row, Operand Instruction::*member) {
  return std::ranges::find(row.operands, member, &OperandSpec::member) != row.operands.end();
}

TEST(Effects, GiveEachOpAPlaceOfItsOwnInOneClass) {
  std::map<decltype(Effects::op_in_class), Op> owners;
  std::map<OpClass, size_t> enums;
  for (const Target* target : kTargets) {
    for (const Encoding& row : EncodingsOf(*target)) {
      const Effects& effects = EffectsOf(row.op);
      const size_t its_enum = effects.op_in_class.index();
      EXPECT_EQ(owners.emplace(effects.op_in_class, row.op).first->second, row.op) << row.mnemonic;
      EXPECT_EQ(enums.emplace(effects.op_class, its_enum).first->second, its_enum) << row.mnemonic;
    }
  }
}

TEST(Effects, AgreeWithTheOperandsOfEveryRow) {
  for (const Target* target : kTargets) {
    for (const Encoding& row : EncodingsOf(*target)) {
      const Effects& effects = EffectsOf(row.op);
      // R2P names its predicates by a mask.
      const bool writes = HasOperand(row, &Instruction::d) ||
                          HasOperand(row, &Instruction::predicate_out) || row.op == Op::kR2p;
      EXPECT_EQ(effects.result != ResultFrom::kNothing, writes) << row.mnemonic;
      const auto addresses = std::ranges::count(row.operands, Codec::kAddress, &OperandSpec::codec);
      if (row.op == Op::kLdc || row.op == Op::kQspc || row.op == Op::kCctl) continue;
      EXPECT_EQ(addresses, effects.access.has_value() + effects.copy_destination.has_value())
          << row.mnemonic;
    }
  }
}

TEST(Effects, AreRefusedForTheWrongClassOrNoOp) {
  EXPECT_EQ(As<FenceOp>(Op::kDepbar), FenceOp::kDepbar);
  EXPECT_THROW(As<MemoryOp>(Op::kDepbar), std::logic_error);
  EXPECT_THROW(EffectsOf(static_cast<Op>(255)), std::logic_error);
}

TEST(Effects, TakeScopeAndCacheModeFromModifiers) {
  using enum Strength;
  using enum CacheMode;
  const struct {
    const char* text;
    int bytes;
    Strength strength;
    CacheMode cache;
  } cases[] = {
      {"LDG.E.U16 R0, [R2.64]", 2, kWeak, kCoherent},
      {"LDG.E.128.CONSTANT R4, [R2.64]", 16, kWeak, kReadOnly},
      {"LDG.E.STRONG.SM R0, [R2.64]", 4, kBlock, kCoherent},
      {"STG.E.64.STRONG.GPU [R2.64], R4", 8, kDevice, kCoherent},
      {"LD.E.MMIO.SYS R0, [R2.64]", 4, kDevice, kCoherent},
      {"ATOMS.ADD R0, [R2], R3", 4, kDevice, kCoherent},
      {"REDG.E.ADD.64.STRONG.SM [R2.64], R4", 8, kBlock, kCoherent},
      {"LDSM.16.M88.4 R4, [R2]", 16, kWeak, kCoherent},
  };
  for (const auto& [text, bytes, strength, cache] : cases) {
    const MemoryUse use = MemoryUseOf(Parsed(text)).value();
    EXPECT_EQ(use.bytes, bytes) << text;
    EXPECT_EQ(use.strength, strength) << text;
    EXPECT_EQ(use.cache, cache) << text;
    EXPECT_EQ(use.completion, Completion::kInOrder) << text;
  }
  EXPECT_FALSE(MemoryUseOf(Parsed("MEMBAR.SC.GPU")));
}

TEST(Effects, FollowAnAsynchronousCopyToItsBarrier) {
  const Instruction copy = Parsed("LDGSTS.E.128 [R0], [R2.64]");
  const MemoryUse from = MemoryUseOf(copy).value();
  const MemoryUse to = CopyDestinationOf(copy).value();
  EXPECT_EQ(std::tuple(from.space, from.touch, from.bytes, from.completion),
            std::tuple(Space::kGlobal, Touch::kRead, 16, Completion::kCopyGroup));
  EXPECT_EQ(std::tuple(to.space, to.touch, to.bytes, to.completion),
            std::tuple(Space::kShared, Touch::kWrite, 16, Completion::kCopyGroup));
  EXPECT_EQ(EffectsOf(Op::kLdgdepbar).arrives_at, SyncObject::kCopyGroup);
  EXPECT_EQ(WaitsFor(Parsed("DEPBAR.LE SB0, 0x0")), SyncObject::kScoreboard);
  EXPECT_EQ(WaitsFor(Parsed("BAR.SYNC 0x0")), SyncObject::kBlockBarrier);
  EXPECT_EQ(WaitsFor(Parsed("BAR.ARV 0x1, 0x40")), SyncObject::kNone);
}

}  // namespace
}  // namespace doorbell::sass
