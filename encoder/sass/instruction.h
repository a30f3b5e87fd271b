// One SASS instruction, as named fields. The rows of table.h say which fields each opcode has; the
// others stay at their defaults. For example,
//
//   @P0 LDG.E.64.STRONG.GPU R4, desc[UR4][R2.64+0x10]
//
// is {.op = Op::kLdg, .guard = P(0), .d = R(4), .a = WithPart(R(2), kPair), .descriptor = UR(4),
//     .offset = 0x10, .size = kB64, .ordering = Ordering::kStrongGpu}.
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
// The order means nothing. effects.h says what each Op does, and which class it is of.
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
  kEndCollective, kBar, kB2r, kYield, kNanosleep, kAcqbulk, kPreexit, kNop,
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

  constexpr Operand() = default;
  constexpr Operand(Kind kind, int64_t value, uint8_t bank = 0, bool negated = false,
                    bool absolute = false, uint8_t part = 0)
      : value(value), kind(kind), bank(bank), negated(negated), absolute(absolute), part(part) {}

  // A register's number, a byte offset into the bank, or an immediate's 32 bits, read as signed.
  int64_t value = 0;
  Kind kind = Kind::kNone;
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
  kAtomicExchange, kAtomicCount = 10, kAtomicCas = 12, kAtomicCasTest,
  // On PTX's mbarrier, whose 64 bits sm_86 and sm_90 lay out differently.
  kAtomicArrive, kAtomicArriveWithBytes, kAtomicTestPhase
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
  kSharedWindowHigh = 0x2f, kStackLimit = 0x37, kEqualMask = 0x38,  // Then LT, LE, GT and GE.
  kVirtualSm = 0x43, kClock = 0x50, kGlobalTimer = 0x52,  // Then their high words.
  kClusterBlock = 0x88, kSpecialZero = 0xff
};
// How a global or generic access is ordered and cached, named as nvdisasm prints it. A load prints
// kStrongSmPrivate as .CONSTANT, which is PTX's ld.global.nc. MemoryUseOf says what each means.
enum class Ordering : uint8_t {
  kWeak, kConstantPrivate, kConstantCta, kConstantCtaPrivate, kStrongSmPrivate, kStrongSm,
  kStrongGpuPrivate, kStrongGpu, kMmioGpu, kConstantSm, kStrongSys, kConstantSmPrivate, kMmioSys,
  kConstantVc, kConstantVcPrivate, kConstantGpu
};
enum class Eviction : uint8_t { kNormal, kFirst, kLast, kLastUse, kUnchanged, kNoAllocate };
enum class Prefetch : uint8_t { kNone, k64Bytes, k128Bytes, k256Bytes };
enum class FenceKind : uint8_t { kSequential, kAll, kPlain, kMmio };
enum class FenceScope : uint8_t { kCta, kSm, kGpu, kSys, kVc = 5 };
enum class CacheOp : uint8_t { kPrefetchL1, kPrefetchL2, kInvalidateAll = 4 };
enum class ConstantIndexing : uint8_t { kPlain, kIl, kIs, kIsl };  // Only the first is modelled.
enum class CallDepth : uint8_t { kSame, kIncrement, kDecrement };  // Likewise.
enum class DoubleMmaShape : uint8_t { k8x8x4, k16x8x4, k16x8x8, k16x8x16 };  // Likewise.
// IDP multiplies four bytes by four, or two halves by the low or the high two bytes.
enum class DotTerms : uint8_t { kFourBytes, kLowTwoBytes, kHighTwoBytes };
enum class ProductScale : uint8_t { kOne, kEighth, kQuarter, kHalf, kTwo = 5, kFour, kEight };
// clang-format on

constexpr int BytesOf(uint8_t size) { return size < kB32 ? 1 << (size / 2) : 4 << (size - kB32); }
// A conversion's integer type is twice the logarithm of its bytes, plus 1 if it is signed.
constexpr int BytesOfInteger(uint8_t type) { return 1 << (type / 2); }
constexpr int BytesOfAtomic(uint8_t type) {
  constexpr int kBytes[] = {4, 4, 8, 4, 4, 8, 8, 4, 8, 16, 8, 16, 8, 16, 16};
  return kBytes[type];
}

constexpr bool IsWideShift(ShiftType type) { return type == kShiftS64 || type == kShiftU64; }
constexpr bool IsSignedShift(ShiftType type) { return type == kShiftS64 || type == kShiftS32; }
constexpr double FactorOf(ProductScale scale) {
  return scale == ProductScale::kOne ? 1 : (1 << static_cast<int>(scale)) / 16.0;
}

// What the compiler tells the hardware about timing. dependence.h says what it must say.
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

  // Numbers that the instruction holds outside its operands.
  int64_t offset = 0;           // Added to the address in operand a.
  int64_t distance = 0;         // To a branch's target, in bytes from the next instruction.
  int shared_offset = 0;        // LDGSTS: added to the shared address in operand b.
  int shift = 0;                // LEA.
  int truth_table = 0;          // LOP3, PLOP3: bit 4a + 2b + c is the result.
  int truth_table2 = 0;         // PLOP3: the same for `predicate_out2`.
  int special_register = 0;     // S2R, CS2R: a SpecialRegister.
  int barrier = 0;              // BAR: which of the block's barriers.
  int barrier_threads = 0;      // BAR: how many threads it waits for, or 0 for the whole block.
  int convergence_barrier = 0;  // BSSY, BSYNC, BREAK, BMOV: B0 to B15.
  // DEPBAR waits until `scoreboard` counts at most `most_pending`, and until each scoreboard that
  // has a bit in `drained_scoreboards` counts none.
  int scoreboard = 0;
  int most_pending = 0;
  int drained_scoreboards = 0;
  int trap_code = 0;  // BPT.

  // Modifiers that many ops have.
  uint8_t size = 0;     // A Size, or for an atomic an AtomicType.
  uint8_t compare = 0;  // A set of outcomes; see Compare.
  Combine combine = kAnd;
  bool is_signed = false;
  bool b_is_signed = false;
  bool packed = false;    // It works on the two 16-bit halves of its words, each on its own.
  bool extended = false;  // It takes a carry in, or the low words' comparison.
  bool right = false;
  bool high = false;
  bool wraps = false;
  Rounding rounding = kNearest;
  Flush flush = kKeepSubnormals;
  bool saturates = false;
  bool relu = false;
  bool bf16 = false;
  uint8_t to = 0;    // A FloatType or an integer type.
  uint8_t from = 0;  // The same, or for HMMA an MmaInput.

  // Integers.
  ShiftType shift_type = kShiftS64;
  Permute permute = kPermuteByDigits;
  DotTerms dot_terms = DotTerms::kFourBytes;
  uint8_t byte = 0;             // P2R: the byte of the result that gets the predicates.
  bool accumulates = false;     // VABSDIFF4.ACC: it adds the four distances to operand c.
  bool ands_predicate = false;  // LOP3.PAND: `carry_in` is ANDed into the predicate, not ORed.
  bool from_top = false;        // FLO.SH: it counts from bit 31 down.
  bool is_vimnmx = false;       // It is encoded as VIMNMX, not as IMNMX.
  bool c_is_uniform = false;    // PLOP3. The operand cannot say so, since PT stands for UPT.

  // Floats.
  Mufu mufu = kCos;
  ProductScale product_scale = ProductScale::kOne;  // FMUL.
  bool keeps_nan = false;                           // A minimum or maximum with a NaN is a NaN.
  bool xors_signs = false;   // A minimum or maximum takes the XOR of its sources' signs.
  bool gives_float = false;  // HSET2.BF: true is 1.0, not all ones.
  bool ands_halves = false;  // HSETP2.H_AND: one result says whether both halves hold.
  bool nan_to_zero = false;  // F2I.NTZ, F2IP.NTZ.

  // Across a warp.
  Shuffle shuffle = kShuffleIndex;
  Vote vote = kVoteAll;
  Redux redux = kReduxAnd;
  bool writes_uniform = false;  // VOTEU.
  bool matches_any = false;     // MATCH.ANY, not MATCH.ALL.
  uint8_t mma_m = 0;            // IMMA: the rows of A. HMMA always has 16.
  uint8_t mma_k = 0;            // HMMA, IMMA: the columns of A.
  DoubleMmaShape dmma_shape = DoubleMmaShape::k8x8x4;

  // Memory.
  bool transposed = false;    // LDSM, STSM.
  uint8_t log2_matrices = 0;  // Likewise.
  Atomic atomic = kAtomicAdd;
  QueriedSpace queried_space = kIsGlobal;
  ConstantIndexing constant_indexing = ConstantIndexing::kPlain;
  bool zero_fills = false;  // LDGSTS.ZFILL: the global address's low bits count trailing zeros.
  Ordering ordering = Ordering::kWeak;
  FenceKind fence_kind = FenceKind::kSequential;
  FenceScope fence_scope = FenceScope::kCta;
  CacheOp cache_op = CacheOp::kPrefetchL1;
  bool cluster_wide = false;  // CGAERRBAR, not ERRBAR.
  // These five change only how fast an access is.
  Eviction eviction = Eviction::kNormal;
  Prefetch prefetch = Prefetch::kNone;
  bool fills_l1 = false;          // LDGSTS without .BYPASS.
  bool has_cache_policy = false;  // The descriptor holds one, on a target that marks this.
  bool spins = false;             // ATOM.CAST.SPIN.

  // Control.
  BranchMode branch_mode = kBranchPlain;
  CallDepth call_depth = CallDepth::kSame;
  bool keeps_call_depth = false;  // CALL.NOINC, RET.NODEC.
  bool is_absolute = false;       // CALL.ABS, RET.ABS: `distance` counts from address 0.
  bool names_target = false;      // LEPC gives its target's address, and not its own.
  bool clears = false;            // BMOV.CLEAR: it empties the convergence barrier that it reads.
  bool exclusive = false;         // WARPSYNC.EXCLUSIVE; see RunsMasksApart.
  bool collective = false;        // WARPSYNC.COLLECTIVE; likewise.
  bool whole_warp = false;        // NANOSLEEP.WARP.
  BarrierMode barrier_mode = kBarrierSync;
  BarrierReduction barrier_reduction = kBarrierCount;
  bool blocks_at_once = false;  // BAR without .DEFER_BLOCKING.

  Control control;

  friend bool operator==(const Instruction&, const Instruction&) = default;
};
static_assert(sizeof(Instruction) <= 352, "a large kernel holds many of these");

}  // namespace doorbell::sass
