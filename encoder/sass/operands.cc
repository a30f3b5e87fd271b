#include "encoder/sass/operands.h"

#include <algorithm>

namespace doorbell::sass {
namespace {

using enum Op;
using Kind = Operand::Kind;

// How many words each of these operands spans.
struct Widths {
  int d = 1;
  int a = 1;
  int b = 1;
  int c = 1;
};

int Words(int bytes) { return std::max(bytes / 4, 1); }
int FloatWords(uint8_t type) { return type == kF64 ? 2 : 1; }
// The words of operand a in a global or generic address: a pair, or 32 bits added to a uniform
// base.
int AddressWords(const Instruction& in) {
  return in.base.kind == Kind::kNone || in.a.part == kPair ? 2 : 1;
}

Widths WidthsOfHmma(const Instruction& in) {
  const int column = in.mma_k / (in.from == kMmaTf32 ? 4 : 8);
  const int sums = in.to == kF32 ? 4 : 2;
  return {sums, 2 * column, column, sums};
}

Widths WidthsOfDmma(DoubleMmaShape shape) {
  if (shape == DoubleMmaShape::k8x8x4) return {4, 2, 2, 4};
  const int k = shape == DoubleMmaShape::k16x8x4 ? 4 : shape == DoubleMmaShape::k16x8x8 ? 8 : 16;
  return {8, k, k / 2, 8};
}

// The address in operand a, and the data in the others.
Widths WidthsOfAccess(const Instruction& in) {
  const MemoryUse use = MemoryUseOf(in).value();
  const bool is_far = use.space == Space::kGlobal || use.space == Space::kGeneric;
  const int address = is_far ? AddressWords(in) : 1;
  if (in.op == kLdgsts) return {.a = address};   // Its data passes through no register.
  if (in.atomic == kAtomicTestPhase) return {};  // Operand b is the high word of a token.
  const int data = in.op == kLdsm || in.op == kStsm ? 1 << in.log2_matrices : Words(use.bytes);
  return {data, address, data, data};
}

// clang-format off
Widths WidthsOf(const Instruction& in) {
  switch (in.op) {
    case kMov: case kSel: case kPrmt: case kP2r: case kR2p: case kS2r: case kR2ur: case kIadd3:
    case kViadd: case kLea: case kImad: case kIdp: case kIabs: case kImnmx: case kImnmx3:
    case kViaddmnmx: case kVabsdiff: case kVabsdiff4: case kI2i: case kI2ip: case kShf: case kLop3:
    case kBmsk: case kSgxt: case kFlo: case kPopc: case kBrev: case kIsetp: case kPlop3:
    case kPlop3Signs: case kFadd: case kFmul: case kFfma: case kFmnmx: case kFsel: case kFset:
    case kFsetp: case kFchk: case kMufu: case kHadd2: case kHmul2: case kHfma2: case kHfma2Mma:
    case kHmnmx2: case kHmnmx3: case kHset2: case kHsetp2: case kF2fp: case kF2fpTf32: case kF2ip:
    case kI2fp: case kShfl: case kVote: case kRedux: case kMovm: case kLdgdepbar: case kDepbar:
    case kMembar: case kErrbar: case kBra: case kExit: case kBpt: case kBssy: case kBsync:
    case kBreak: case kBmovFrom: case kBmovTo: case kWarpsync: case kEndCollective: case kBar:
    case kB2r: case kYield: case kNanosleep: case kAcqbulk: case kPreexit: case kNop:
      return {};
    case kLdc: case kLdg: case kStg: case kLds: case kSts: case kLdl: case kStl: case kLd: case kSt:
    case kAtomg: case kAtoms: case kAtom: case kRed: case kLdsm: case kStsm: case kLdgsts:
      return WidthsOfAccess(in);
    case kCs2r:
      return {.d = Words(BytesOf(in.size))};
    case kMatch:
      return {.a = Words(BytesOf(in.size))};
    case kLepc:
      return {.d = 2};
    case kImadWide:
      return {.d = 2, .c = 2};
    case kImadHi:
      return {.c = 2};
    case kDadd: case kDmul: case kDfma: case kDsetp:
      return {2, 2, 2, 2};
    case kF2f:
      return {.d = FloatWords(in.to), .b = FloatWords(in.from)};
    case kF2i:
      return {.d = Words(BytesOfInteger(in.to)), .b = FloatWords(in.from)};
    case kI2f:
      return {.d = FloatWords(in.to), .b = Words(BytesOfInteger(in.from))};
    case kFrnd:
      return {.d = FloatWords(in.from), .b = FloatWords(in.from)};
    case kHmma:
      return WidthsOfHmma(in);
    case kImma:
      return {in.mma_m / 4, in.mma_m * in.mma_k / 128, in.mma_k / 16, in.mma_m / 4};
    case kDmma:
      return WidthsOfDmma(in.dmma_shape);
    case kQspc:
      return {.a = AddressWords(in)};
    case kBrx: case kCall: case kRet: case kCctl:
      return {.a = 2};
  }
  ThrowUnhandled(in.op);
}
// clang-format on

// __assertfail has the most arguments. The registers that a function need not keep are those that
// nvdisasm's life ranges show a call to write.
void AddUsesOfSystemCall(std::vector<RegisterUse>& uses) {
  const auto add = [&](Operand Instruction::*member, Kind file, int first, int last) {
    for (int number = first; number <= last; ++number) uses.push_back({{file, number}, member, 0});
  };
  add(&Instruction::b, Kind::kRegister, kFirstArgumentRegister, 13);
  add(&Instruction::b, Kind::kRegister, kReturnAddressRegister, kReturnAddressRegister + 1);
  add(&Instruction::d, Kind::kRegister, 0, 0);
  add(&Instruction::d, Kind::kRegister, 3, 15);
  for (int first = 32; first < kZeroRegister; first += 8) {
    add(&Instruction::d, Kind::kRegister, first, first + 3);
  }
  add(&Instruction::d, Kind::kUniform, 4, 35);
  add(&Instruction::d, Kind::kPredicate, 0, kTruePredicate - 1);
  add(&Instruction::d, Kind::kUniformPredicate, 0, kTruePredicate - 1);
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
  if (in.op == kCall && in.is_absolute) AddUsesOfSystemCall(uses);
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
    // A called function writes only those that the kernel has.
    if (use.id.file != Kind::kRegister || (instruction.op == kCall && use.IsWrite())) continue;
    needed = std::max(needed, use.id.number + 1 + kReservedRegisters);
  }
  return static_cast<int>(needed);
}

}  // namespace doorbell::sass
