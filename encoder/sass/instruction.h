// One SASS instruction, as fields. The table says which of them each opcode has.
#pragma once

#include <cstdint>

namespace doorbell::sass {

inline constexpr int kWordBytes = 16;
inline constexpr int kZeroRegister = 255;
inline constexpr int kZeroUniform = 63;
inline constexpr int kTruePredicate = 7;
inline constexpr int kScoreboards = 6;
inline constexpr uint8_t kNoScoreboard = 7;
inline constexpr int kConvergenceBarriers = 16;
// The hardware keeps two registers above the highest that the code touches.
inline constexpr int kReservedRegisters = 2;

// An instruction of the uniform datapath has the Op of its twin: UIADD3 is kIadd3.
// clang-format off
enum class Op : uint8_t {
  // Moves.
  kMov, kSel, kPrmt, kP2r, kR2p, kS2r, kCs2r, kLdc, kR2ur, kLepc,
  // Integers.
  kIadd3, kViadd, kLea, kImad, kImadWide, kImadHi, kIdp, kIabs, kImnmx, kImnmx3, kViaddmnmx,
  kVabsdiff, kVabsdiff4, kI2i, kI2ip, kShf, kLop3, kBmsk, kSgxt, kFlo, kPopc, kBrev, kIsetp, kPlop3,
  kPlop3Signs,
  // Floats.
  kFadd, kFmul, kFfma, kFmnmx, kFsel, kFset, kFsetp, kFchk, kMufu,
  kDadd, kDmul, kDfma, kDsetp,
  kHadd2, kHmul2, kHfma2, kHfma2Mma, kHmnmx2, kHmnmx3, kHset2, kHsetp2,
  kF2f, kF2fp, kF2fpTf32, kF2i, kF2ip, kI2f, kI2fp, kFrnd,
  // Across a warp.
  kShfl, kVote, kMatch, kRedux, kMovm, kHmma, kImma, kDmma,
  // Memory.
  kLdg, kStg, kLds, kSts, kLdl, kStl, kLd, kSt, kAtomg, kAtoms, kAtom, kRed, kLdsm, kStsm, kLdgsts,
  kLdgdepbar, kDepbar, kMembar, kErrbar, kCctl, kQspc,
  // Control.
  kBra, kBrx, kCall, kRet, kExit, kBpt, kBssy, kBsync, kBreak, kBmovFrom, kBmovTo, kWarpsync,
  kEndCollective, kBar, kB2r, kYield, kNanosleep, kNop,
};
// clang-format on

struct Operand {
  enum class Kind : uint8_t {
    kNone,
    kRegister,
    kUniform,
    kPredicate,
    kUniformPredicate,
    kImmediate,
    kConstant
  };

  Kind kind = Kind::kNone;
  // A register's number, a byte offset into the bank, or an immediate's 32 bits, read as signed.
  int64_t value = 0;
  uint8_t bank = 0;
  bool negated = false;  // Where an integer instruction takes a carry in, this inverts the bits.
  bool absolute = false;
  uint8_t part = 0;  // Halves, a byte, or for an address its AddressMode.

  constexpr bool IsPredicate() const {
    return kind == Kind::kPredicate || kind == Kind::kUniformPredicate;
  }
  // RZ, URZ or PT: fixed when read, discarded when written.
  constexpr bool IsHardwired() const {
    return (kind == Kind::kRegister && value == kZeroRegister) ||
           (kind == Kind::kUniform && value == kZeroUniform) ||
           (IsPredicate() && value == kTruePredicate);
  }
  friend bool operator==(const Operand&, const Operand&) = default;
};

constexpr Operand R(int number) { return {Operand::Kind::kRegister, number}; }
constexpr Operand UR(int number) { return {Operand::Kind::kUniform, number}; }
constexpr Operand P(int number) { return {Operand::Kind::kPredicate, number}; }
constexpr Operand UP(int number) { return {Operand::Kind::kUniformPredicate, number}; }
constexpr Operand Imm(int64_t value) { return {Operand::Kind::kImmediate, value}; }
constexpr Operand Const(int64_t offset, uint8_t bank = 0) {
  return {Operand::Kind::kConstant, offset, bank};
}
constexpr Operand operator!(Operand operand) {
  operand.negated = !operand.negated;
  return operand;
}
constexpr Operand WithPart(Operand operand, uint8_t part) {
  operand.part = part;
  return operand;
}
inline constexpr Operand kRz = R(kZeroRegister);
inline constexpr Operand kPt = P(kTruePredicate);  // Stands for UPT too.

// Values of modifiers and parts, as they are encoded.
// clang-format off
enum Size : uint8_t { kU8, kS8, kU16, kS16, kB32, kB64, kB128 };
// The outcomes that make it true: less 1, equal 2, greater 4 and, for floats, unordered 8.
enum Compare : uint8_t { kLt = 1, kEq, kLe, kGt, kNe, kGe };
enum Combine : uint8_t { kAnd, kOr, kXor };
enum Rounding : uint8_t { kNearest, kDown, kUp, kTowardZero };
enum Flush : uint8_t { kKeepSubnormals, kFmz, kFtz };
enum FloatType : uint8_t { kF16 = 1, kF32, kF64, kBf16 };
enum IntegerType : uint8_t { kUnsigned32 = 4, kSigned32, kUnsigned64, kSigned64 };  // Below them, as Size.
// kCrossedHalves swaps them and negates the new low one: it multiplies a complex number by i.
enum Halves : uint8_t { kBothHalves, kWholeF32, kLowHalf, kHighHalf, kCrossedHalves };
// A shared address may be scaled by 4, 8 or 16; a global one is 32 bits or a pair.
enum AddressMode : uint8_t { kPlain, kTimes4, kTimes8, kTimes16, kPair = 1 };
enum ShiftType : uint8_t { kShiftS64, kShiftU64, kShiftS32, kShiftU32 };
enum Permute : uint8_t {
  kPermuteByDigits, kForwardExtract, kBackwardExtract, kReplicateByte, kEdgeClampLeft,
  kEdgeClampRight, kReplicateHalf
};
enum Mufu : uint8_t { kCos, kSin, kEx2, kLg2, kRcp, kRsq, kRcp64h, kRsq64h, kSqrt, kTanh };
enum Shuffle : uint8_t { kShuffleIndex, kShuffleUp, kShuffleDown, kShuffleButterfly };
enum Vote : uint8_t { kVoteAll, kVoteAny, kVoteEqual };
enum Redux : uint8_t { kReduxAnd, kReduxOr, kReduxXor, kReduxSum, kReduxMin, kReduxMax };
enum Atomic : uint8_t {
  kAtomicAdd, kAtomicMin, kAtomicMax, kAtomicInc, kAtomicDec, kAtomicAnd, kAtomicOr, kAtomicXor,
  kAtomicExchange, kAtomicCount = 10, kAtomicCas = 12, kAtomicCasTest
};
enum AtomicType : uint8_t {
  kAtomicU32, kAtomicS32, kAtomicU64, kAtomicF32, kAtomicF16x2, kAtomicS64, kAtomicF64,
  kAtomicBf16x2, kAtomicF16x4, kAtomicF16x8, kAtomicBf16x4, kAtomicBf16x8, kAtomicF32x2,
  kAtomicF32x4, kAtomicB128
};
enum MmaInput : uint8_t { kMmaF16, kMmaBf16, kMmaTf32 };
enum BarrierMode : uint8_t { kBarrierSync, kBarrierArrive, kBarrierReduce };
enum BarrierReduction : uint8_t { kBarrierCount, kBarrierAll, kBarrierAny };
enum BranchMode : uint8_t { kBranchPlain, kBranchUniform, kBranchIfDiverged, kBranchIfConverged };
// No launch has clusters, so a cluster's shared memory is the block's own.
enum QueriedSpace : uint8_t { kIsGlobal, kIsLocal, kIsShared, kIsClusterShared };
enum SpecialRegister : uint8_t {
  kLaneId = 0x00, kVirtualId = 0x03, kTidX = 0x21, kCtaidX = 0x25,  // Then Y and Z.
  kSharedWindowHigh = 0x2f, kEqualMask = 0x38,  // Then LT, LE, GT and GE.
  kVirtualSm = 0x43, kClock = 0x50, kGlobalTimer = 0x52,  // Then their high words.
  kClusterBlock = 0x88, kSpecialZero = 0xff
};
// clang-format on

constexpr int BytesOf(uint8_t size) { return size < kB32 ? 1 << (size / 2) : 4 << (size - kB32); }
// A conversion's integer type is twice the logarithm of its bytes, plus 1 if it is signed.
constexpr int BytesOfInteger(uint8_t type) { return 1 << (type / 2); }
constexpr int BytesOfAtomic(uint8_t type) {
  constexpr int kBytes[] = {4, 4, 8, 4, 4, 8, 8, 4, 8, 16, 8, 16, 8, 16, 16};
  return kBytes[type];
}

struct Control {
  uint8_t stall = 1;
  bool yields = true;
  uint8_t write_barrier = kNoScoreboard;
  uint8_t read_barrier = kNoScoreboard;
  uint8_t wait_mask = 0;
  uint8_t reuse = 0;  // A bit for each of the operand caches.

  friend bool operator==(const Control&, const Control&) = default;
};

struct Instruction {
  Op op = Op::kNop;
  bool uniform = false;  // On the uniform datapath.
  Operand guard = kPt;
  Operand d;
  Operand predicate_out = kPt;
  Operand predicate_out2 = kPt;
  Operand a;
  Operand b;
  Operand c;
  Operand predicate_in = kPt;
  Operand carry_in = !kPt;
  Operand carry_in2 = !kPt;
  Operand descriptor;
  Operand base;  // A uniform register that is added to the address.
  // An address offset, a branch's distance in bytes from the next instruction, a shift, a truth
  // table, a special register or a barrier number.
  int64_t number = 0;
  // LDGSTS's shared offset, a second truth table, a count, or a convergence barrier.
  int64_t number2 = 0;
  int64_t number3 = 0;  // DEPBAR's further scoreboards.

  uint8_t size = 0;
  uint8_t compare = 0;
  uint8_t combine = 0;
  uint8_t is_signed = 0;
  uint8_t b_is_signed = 0;
  uint8_t packed = 0;    // It works on the two 16-bit halves of its words, each on its own.
  uint8_t extended = 0;  // It takes a carry in, or the low words' comparison.
  uint8_t right = 0;
  uint8_t high = 0;
  uint8_t wraps = 0;
  uint8_t rounding = 0;
  uint8_t flush = 0;
  uint8_t saturates = 0;
  uint8_t relu = 0;
  uint8_t bf16 = 0;
  uint8_t to = 0;  // A FloatType or an integer type, as is the next.
  uint8_t from = 0;
  uint8_t transposed = 0;
  uint8_t log2_matrices = 0;
  uint8_t function = 0;  // Which of the opcode's operations, shapes or modes.
  uint8_t variant = 0;   // A second such choice.
  // These change no value in a program that is free of races.
  uint8_t ordering = 0;
  uint8_t eviction = 0;
  uint8_t prefetch = 0;
  uint8_t hint = 0;

  Control control;

  friend bool operator==(const Instruction&, const Instruction&) = default;
};

}  // namespace doorbell::sass
