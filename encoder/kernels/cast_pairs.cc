#include "encoder/kernels/cast_pairs.h"

#include <algorithm>

#include "encoder/kernels/assembler.h"

namespace doorbell::kernels {
namespace {

using namespace sass;

constexpr uint32_t kOutput = 0;
constexpr uint32_t kInput = 8;

std::vector<Instruction> Code(ElementType to, const Target& target) {
  constexpr Operand kIndex = R(0), kThread = R(2), kHalfPairBytes = R(3), kFloatPairBytes = R(4),
                    kPacked = R(5), kFrom = R(6), kTo = R(8), kFirst = R(10), kSecond = R(11);
  Assembler a(target);
  a.Special(kIndex, kCtaidX);
  a.Mov(kHalfPairBytes, Imm(4));
  a.Special(kThread, kTidX);
  a.MulAdd(kIndex, kIndex, Const(target.bank.block_dim), kThread);
  // Doubling the stride, not the index, keeps the index from wrapping below 2^32 pairs.
  a.MulAdd(kFloatPairBytes, kHalfPairBytes, Imm(2), kRz);
  if (to == ElementType::kF16) {
    a.WideMulAdd(kFrom, kIndex, kFloatPairBytes, a.Parameter(kInput));
    a.Load(kFirst, kB32, kFrom);
    a.Load(kSecond, kB32, kFrom, 4);
    a.Emit({.op = Op::kF2fp, .d = kPacked, .a = kSecond, .b = kFirst});
    a.WideMulAdd(kTo, kIndex, kHalfPairBytes, a.Parameter(kOutput));
    a.Store(kPacked, kB32, kTo);
  } else {
    a.WideMulAdd(kFrom, kIndex, kHalfPairBytes, a.Parameter(kInput));
    a.Load(kPacked, kB32, kFrom);
    a.Widen(kFirst, kPacked, kLowHalf);
    a.Widen(kSecond, kPacked, kHighHalf);
    a.WideMulAdd(kTo, kIndex, kFloatPairBytes, a.Parameter(kOutput));
    a.Store(kFirst, kB32, kTo);
    a.Store(kSecond, kB32, kTo, 4);
  }
  a.Exit();
  return a.Finish();
}

}  // namespace

std::vector<Requirement> CastPairsRequirements(const Expr& count, const Expr& block) {
  constexpr uint32_t kMostThreads = 1024;
  static_assert(std::ranges::all_of(
      kTargets, [](const Target* target) { return target->max_threads == kMostThreads; }));
  return {
      {Not(Equal(count, 0)), "cast_pairs has no elements to cast", "CAST-001"},
      {Equal(count % 2, 0), "cast_pairs needs an even number of elements; cast takes any",
       "CAST-002"},
      {Less(0, block), "a block needs at least one thread", "CAST-003"},
      {LessEqual(block, kMostThreads), "a block holds at most 1024 threads", "CAST-004"},
      {Equal(count / 2 % Max(block, 1), 0),
       "cast_pairs has no tail guard, so the block must divide the number of pairs; cast takes any "
       "size",
       "CAST-005"},
  };
}

Contract CastPairsContract(ElementType to) {
  return {.codes = {.instruction_count = "CAST-006",
                    .encoding = "CAST-007",
                    .byte_count = "CAST-008",
                    .identity = "CAST-009",
                    .resources = "CAST-006"},
          .instructions = to == ElementType::kF16 ? 13 : 14,
          .max_registers = 24};
}

Call CastPairs(ElementType to, const Expr& count, const Expr& block) {
  const std::string name =
      to == ElementType::kF16 ? "cast_pairs_f32_to_f16" : "cast_pairs_f16_to_f32";
  return {name,
          [=](const Target& target) {
            return BuildImage({.name = name, .parameter_bytes = 16}, Code(to, target), target,
                              CastPairsContract(to));
          },
          {count / 2 / Max(block, 1), 1, 1},
          {block, 1, 1}};
}

}  // namespace doorbell::kernels
