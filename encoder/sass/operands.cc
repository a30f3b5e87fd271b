#include "encoder/sass/operands.h"

#include <algorithm>

namespace doorbell::sass {
namespace {

using enum Op;
using Kind = Operand::Kind;

struct Widths {
  int d = 1;
  int a = 1;
  int b = 1;
  int c = 1;
};

int Words(int bytes) { return std::max(bytes / 4, 1); }
int FloatWords(uint8_t type) { return type == kF64 ? 2 : 1; }
// Of operand a, in a global or generic address.
int AddressWords(const Instruction& in) {
  return in.base.kind == Kind::kNone || in.a.part == kPair ? 2 : 1;
}

Widths WidthsOf(const Instruction& in) {
  if (const std::optional<MemoryUse> use = MemoryUseOf(in)) {
    const bool is_far = use->space == Space::kGlobal || use->space == Space::kGeneric;
    const bool is_pair = is_far && AddressWords(in) == 2;
    const int data = in.op == kLdsm || in.op == kStsm ? 1 << in.log2_matrices : Words(use->bytes);
    if (in.op == kLdgsts) return {1, is_pair ? 2 : 1};
    return {data, is_pair ? 2 : 1, data, data};
  }
  switch (in.op) {
    case kCs2r:
      return {Words(BytesOf(in.size))};
    case kMatch:
      return {1, Words(BytesOf(in.size))};
    case kLepc:
      return {2};
    case kImadWide:
      return {2, 1, 1, 2};
    case kImadHi:
      return {1, 1, 1, 2};
    case kDadd:
    case kDmul:
    case kDfma:
    case kDsetp:
      return {2, 2, 2, 2};
    case kF2f:
      return {FloatWords(in.to), 1, FloatWords(in.from)};
    case kF2i:
      return {Words(BytesOfInteger(in.to)), 1, FloatWords(in.from)};
    case kI2f:
      return {FloatWords(in.to), 1, Words(BytesOfInteger(in.from))};
    case kFrnd:
      return {FloatWords(in.from), 1, FloatWords(in.from)};
    case kHmma: {
      const int column = in.mma_k / (in.from == kMmaTf32 ? 4 : 8);
      const int sums = in.to == kF32 ? 4 : 2;
      return {sums, 2 * column, column, sums};
    }
    case kImma:
      return {in.mma_m / 4, in.mma_m * in.mma_k / 128, in.mma_k / 16, in.mma_m / 4};
    case kDmma: {
      const int shape = static_cast<int>(in.dmma_shape);
      return in.dmma_shape == DoubleMmaShape::k8x8x4 ? Widths{4, 2, 2, 4}
                                                     : Widths{8, 2 << shape, 1 << shape, 8};
    }
    case kQspc:
      return {1, AddressWords(in)};
    case kBrx:
    case kCall:
    case kRet:
    case kCctl:
      return {1, 2};
    default:
      return {};
  }
}

}  // namespace

int WordsOf(const Instruction& in, Operand Instruction::*member) {
  if (member == &Instruction::descriptor) return 2;
  if (member == &Instruction::base) {
    const Space space = in.op == kQspc ? Space::kGeneric : MemoryUseOf(in).value().space;
    return space == Space::kGlobal || space == Space::kGeneric ? 2 : 1;
  }
  const Widths widths = WidthsOf(in);
  return member == &Instruction::d   ? widths.d
         : member == &Instruction::a ? widths.a
         : member == &Instruction::b ? widths.b
         : member == &Instruction::c ? widths.c
                                     : 1;
}

std::vector<RegisterUse> UsesOf(const Instruction& in) {
  std::vector<RegisterUse> uses;
  uses.reserve(8);
  for (const auto member : kOperandMembers) {
    const Operand& operand = in.*member;
    if (operand.kind == Kind::kNone || operand.kind >= Kind::kImmediate || operand.IsHardwired()) {
      continue;
    }
    for (int word = 0, words = WordsOf(in, member); word < words; ++word) {
      uses.push_back({{operand.kind, operand.value + word}, member, word});
    }
  }
  // nvdisasm has LDGSTS read a pair even where it takes only 32 bits of it.
  if (in.op == kLdgsts && WordsOf(in, &Instruction::a) == 1 && !in.a.IsHardwired()) {
    uses.push_back({{Kind::kRegister, in.a.value + 1}, &Instruction::a, 1});
  }
  if (in.op != kP2r && in.op != kR2p) return uses;
  for (int64_t bit = 0; bit < kTruePredicate; ++bit) {
    if ((in.b.value >> bit & 1) == 0) continue;
    uses.push_back({{in.uniform ? Kind::kUniformPredicate : Kind::kPredicate, bit},
                    in.op == kR2p ? &Instruction::predicate_out : &Instruction::predicate_in});
  }
  return uses;
}

int RegistersNeeded(const Instruction& instruction) {
  int64_t needed = 0;
  for (const RegisterUse& use : UsesOf(instruction)) {
    if (use.id.file != Kind::kRegister) continue;
    needed = std::max(needed, use.id.number + 1 + kReservedRegisters);
  }
  return static_cast<int>(needed);
}

}  // namespace doorbell::sass
