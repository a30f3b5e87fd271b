#include "encoder/sass/effects.h"

#include <array>
#include <stdexcept>
#include <string>

namespace doorbell::sass {
namespace {

// The notation of the table.

constexpr Effects Computes(IntegerOp op, ResultFrom result = ResultFrom::kOwnSources) {
  return {OpClass::kInteger, op, result};
}
constexpr Effects Computes(FloatOp op) { return {OpClass::kFloat, op, ResultFrom::kOwnSources}; }
constexpr Effects Computes(ConversionOp op) {
  return {OpClass::kConversion, op, ResultFrom::kOwnSources};
}
constexpr Effects AcrossLanes(WarpOp op, LanesNeeded lanes) {
  return {OpClass::kWarp, op, ResultFrom::kOtherLanes, lanes};
}

constexpr Effects Accesses(MemoryOp op, Space space, Touch touch, ResultFrom result) {
  return {OpClass::kMemory, op, result, LanesNeeded::kNone, Effects::Access{space, touch}};
}
constexpr Effects MovesMatrices(MemoryOp op, Touch touch, ResultFrom result) {
  return {OpClass::kMemory, op, result, LanesNeeded::kWholeWarp,
          Effects::Access{Space::kShared, touch}};
}
constexpr Effects CopiesInGroup(MemoryOp op, Space from, Space to) {
  return {.op_class = OpClass::kMemory,
          .op_in_class = op,
          .access = Effects::Access{from, Touch::kRead, Completion::kCopyGroup},
          .copy_destination = Effects::Access{to, Touch::kWrite, Completion::kCopyGroup}};
}

struct SyncUse {
  SyncObject arrives_at = SyncObject::kNone;
  SyncObject waits_for = SyncObject::kNone;
};
constexpr SyncUse Meets(SyncObject object) { return {object, object}; }
constexpr Effects Synchronises(Effects effects, SyncUse use) {
  effects.arrives_at = use.arrives_at;
  effects.waits_for = use.waits_for;
  return effects;
}
constexpr Effects Fences(FenceOp op, SyncUse use) {
  return Synchronises({OpClass::kFence, op}, use);
}
constexpr Effects Converges(ConvergenceOp op, SyncUse use, LanesNeeded lanes = LanesNeeded::kNone) {
  return Synchronises({OpClass::kConvergence, op, ResultFrom::kNothing, lanes}, use);
}
constexpr Effects Steers(JumpOp op, Steering steering) {
  return {.op_class = OpClass::kJump, .op_in_class = op, .steering = steering};
}

// The table. It has no `default`, so a new Op does not compile until it has a row. A byte that is
// no Op has none.
// clang-format off
constexpr std::optional<Effects> StatedEffects(Op op) {
  using enum ResultFrom;
  using enum Space;
  using enum Touch;
  using enum SyncObject;
  switch (op) {
    case Op::kMov:           return Computes(IntegerOp::kMov);
    case Op::kSel:           return Computes(IntegerOp::kSel);
    case Op::kPrmt:          return Computes(IntegerOp::kPrmt);
    case Op::kP2r:           return Computes(IntegerOp::kP2r);
    case Op::kR2p:           return Computes(IntegerOp::kR2p);
    case Op::kS2r:           return Computes(IntegerOp::kS2r, kMachine);
    case Op::kCs2r:          return Computes(IntegerOp::kCs2r, kMachine);
    case Op::kR2ur:          return Computes(IntegerOp::kR2ur, kOtherLanes);
    case Op::kIadd3:         return Computes(IntegerOp::kIadd3);
    case Op::kViadd:         return Computes(IntegerOp::kViadd);
    case Op::kLea:           return Computes(IntegerOp::kLea);
    case Op::kImad:          return Computes(IntegerOp::kImad);
    case Op::kImadWide:      return Computes(IntegerOp::kImadWide);
    case Op::kImadHi:        return Computes(IntegerOp::kImadHi);
    case Op::kIdp:           return Computes(IntegerOp::kIdp);
    case Op::kIabs:          return Computes(IntegerOp::kIabs);
    case Op::kImnmx:         return Computes(IntegerOp::kImnmx);
    case Op::kImnmx3:        return Computes(IntegerOp::kImnmx3);
    case Op::kViaddmnmx:     return Computes(IntegerOp::kViaddmnmx);
    case Op::kVabsdiff:      return Computes(IntegerOp::kVabsdiff);
    case Op::kVabsdiff4:     return Computes(IntegerOp::kVabsdiff4);
    case Op::kI2i:           return Computes(IntegerOp::kI2i);
    case Op::kI2ip:          return Computes(IntegerOp::kI2ip);
    case Op::kShf:           return Computes(IntegerOp::kShf);
    case Op::kLop3:          return Computes(IntegerOp::kLop3);
    case Op::kBmsk:          return Computes(IntegerOp::kBmsk);
    case Op::kSgxt:          return Computes(IntegerOp::kSgxt);
    case Op::kFlo:           return Computes(IntegerOp::kFlo);
    case Op::kPopc:          return Computes(IntegerOp::kPopc);
    case Op::kBrev:          return Computes(IntegerOp::kBrev);
    case Op::kIsetp:         return Computes(IntegerOp::kIsetp);
    case Op::kPlop3:         return Computes(IntegerOp::kPlop3);
    case Op::kPlop3Signs:    return Computes(IntegerOp::kPlop3Signs);

    case Op::kFadd:          return Computes(FloatOp::kFadd);
    case Op::kFmul:          return Computes(FloatOp::kFmul);
    case Op::kFfma:          return Computes(FloatOp::kFfma);
    case Op::kFmnmx:         return Computes(FloatOp::kFmnmx);
    case Op::kFsel:          return Computes(FloatOp::kFsel);
    case Op::kFset:          return Computes(FloatOp::kFset);
    case Op::kFsetp:         return Computes(FloatOp::kFsetp);
    case Op::kFchk:          return Computes(FloatOp::kFchk);
    case Op::kMufu:          return Computes(FloatOp::kMufu);
    case Op::kDadd:          return Computes(FloatOp::kDadd);
    case Op::kDmul:          return Computes(FloatOp::kDmul);
    case Op::kDfma:          return Computes(FloatOp::kDfma);
    case Op::kDsetp:         return Computes(FloatOp::kDsetp);
    case Op::kHadd2:         return Computes(FloatOp::kHadd2);
    case Op::kHmul2:         return Computes(FloatOp::kHmul2);
    case Op::kHfma2:         return Computes(FloatOp::kHfma2);
    case Op::kHfma2Mma:      return Computes(FloatOp::kHfma2Mma);
    case Op::kHmnmx2:        return Computes(FloatOp::kHmnmx2);
    case Op::kHmnmx3:        return Computes(FloatOp::kHmnmx3);
    case Op::kHset2:         return Computes(FloatOp::kHset2);
    case Op::kHsetp2:        return Computes(FloatOp::kHsetp2);

    case Op::kF2f:           return Computes(ConversionOp::kF2f);
    case Op::kF2fp:          return Computes(ConversionOp::kF2fp);
    case Op::kF2fpTf32:      return Computes(ConversionOp::kF2fpTf32);
    case Op::kF2i:           return Computes(ConversionOp::kF2i);
    case Op::kF2ip:          return Computes(ConversionOp::kF2ip);
    case Op::kI2f:           return Computes(ConversionOp::kI2f);
    case Op::kI2fp:          return Computes(ConversionOp::kI2fp);
    case Op::kFrnd:          return Computes(ConversionOp::kFrnd);

    case Op::kShfl:          return AcrossLanes(WarpOp::kShfl, LanesNeeded::kSourceLane);
    case Op::kVote:          return AcrossLanes(WarpOp::kVote, LanesNeeded::kNone);
    case Op::kMatch:         return AcrossLanes(WarpOp::kMatch, LanesNeeded::kNone);
    case Op::kRedux:         return AcrossLanes(WarpOp::kRedux, LanesNeeded::kNone);
    case Op::kMovm:          return AcrossLanes(WarpOp::kMovm, LanesNeeded::kWholeWarp);
    case Op::kHmma:          return AcrossLanes(WarpOp::kHmma, LanesNeeded::kWholeWarp);
    case Op::kImma:          return AcrossLanes(WarpOp::kImma, LanesNeeded::kWholeWarp);
    case Op::kDmma:          return AcrossLanes(WarpOp::kDmma, LanesNeeded::kWholeWarp);

    case Op::kLdc:           return Accesses(MemoryOp::kLdc, kConstant, kRead, kMemory);
    case Op::kLdg:           return Accesses(MemoryOp::kLdg, kGlobal, kRead, kMemory);
    case Op::kStg:           return Accesses(MemoryOp::kStg, kGlobal, kWrite, kNothing);
    case Op::kLds:           return Accesses(MemoryOp::kLds, kShared, kRead, kMemory);
    case Op::kSts:           return Accesses(MemoryOp::kSts, kShared, kWrite, kNothing);
    case Op::kLdl:           return Accesses(MemoryOp::kLdl, kLocal, kRead, kMemory);
    case Op::kStl:           return Accesses(MemoryOp::kStl, kLocal, kWrite, kNothing);
    case Op::kLd:            return Accesses(MemoryOp::kLd, kGeneric, kRead, kMemory);
    case Op::kSt:            return Accesses(MemoryOp::kSt, kGeneric, kWrite, kNothing);
    case Op::kAtomg:         return Accesses(MemoryOp::kAtomg, kGlobal, kAtomic, kMemory);
    case Op::kAtoms:         return Accesses(MemoryOp::kAtoms, kShared, kAtomic, kMemory);
    case Op::kAtom:          return Accesses(MemoryOp::kAtom, kGeneric, kAtomic, kMemory);
    case Op::kRed:           return Accesses(MemoryOp::kRed, kGlobal, kAtomic, kNothing);
    case Op::kLdsm:          return MovesMatrices(MemoryOp::kLdsm, kRead, kMemory);
    case Op::kStsm:          return MovesMatrices(MemoryOp::kStsm, kWrite, kNothing);
    case Op::kLdgsts:        return CopiesInGroup(MemoryOp::kLdgsts, kGlobal, kShared);
    case Op::kQspc:          return Effects{OpClass::kMemory, MemoryOp::kQspc, kMachine};

    case Op::kLdgdepbar:     return Fences(FenceOp::kLdgdepbar, {.arrives_at = kCopyGroup});
    case Op::kDepbar:        return Fences(FenceOp::kDepbar, {.waits_for = kScoreboard});
    case Op::kMembar:        return Fences(FenceOp::kMembar, {.waits_for = kOwnAccesses});
    case Op::kErrbar:        return Fences(FenceOp::kErrbar, {});
    case Op::kCctl:          return Fences(FenceOp::kCctl, {});

    case Op::kBra:           return Steers(JumpOp::kBra, Steering::kTarget);
    case Op::kBrx:           return Steers(JumpOp::kBrx, Steering::kComputedTarget);
    case Op::kCall:          return Steers(JumpOp::kCall, Steering::kCall);
    case Op::kRet:           return Steers(JumpOp::kRet, Steering::kReturn);
    case Op::kExit:          return Steers(JumpOp::kExit, Steering::kExit);
    case Op::kBpt:           return Steers(JumpOp::kBpt, Steering::kTrap);

    case Op::kBssy:          return Converges(ConvergenceOp::kBssy, {});
    case Op::kBsync:         return Converges(ConvergenceOp::kBsync, Meets(kConvergenceBarrier));
    case Op::kBreak:         return Converges(ConvergenceOp::kBreak, {.arrives_at = kConvergenceBarrier});
    case Op::kBmovFrom:      return Effects{OpClass::kConvergence, ConvergenceOp::kBmovFrom, kMachine};
    case Op::kBmovTo:        return Converges(ConvergenceOp::kBmovTo, {});
    case Op::kWarpsync:      return Converges(ConvergenceOp::kWarpsync, Meets(kNamedLanes), LanesNeeded::kNamedLanes);
    case Op::kEndCollective: return Converges(ConvergenceOp::kEndCollective, {});

    case Op::kBar:           return Synchronises({OpClass::kBarrier, BarrierOp::kBar}, Meets(kBlockBarrier));
    case Op::kB2r:           return Effects{OpClass::kBarrier, BarrierOp::kB2r, kMachine};

    case Op::kYield:         return Effects{OpClass::kIdle, IdleOp::kYield};
    case Op::kNanosleep:     return Effects{OpClass::kIdle, IdleOp::kNanosleep};
    case Op::kAcqbulk:       return Effects{OpClass::kIdle, IdleOp::kAcqbulk};
    case Op::kPreexit:       return Effects{OpClass::kIdle, IdleOp::kPreexit};
    case Op::kNop:           return Effects{OpClass::kIdle, IdleOp::kNop};

    case Op::kLepc:          return Effects{OpClass::kProgramCounter, {}, kMachine};
  }
  return std::nullopt;
}
// clang-format on

// The simulator looks a row up for each instruction, so the switch is run at compile time.
constexpr auto kEffectsByOp = [] {
  std::array<std::optional<Effects>, 256> rows;
  for (size_t op = 0; op < rows.size(); ++op) rows[op] = StatedEffects(static_cast<Op>(op));
  return rows;
}();

struct Visibility {
  Strength strength;
  CacheMode cache;
};

Visibility VisibilityOf(const Instruction& in, Touch touch) {
  const bool is_atomic = touch == Touch::kAtomic;
  switch (in.ordering) {
    case Ordering::kWeak:  // An atomic that names no scope has the device's.
      return {is_atomic ? Strength::kDevice : Strength::kWeak, CacheMode::kCoherent};
    case Ordering::kStrongSm:
      return {Strength::kBlock, CacheMode::kCoherent};
    case Ordering::kStrongGpuPrivate:
    case Ordering::kStrongGpu:
    case Ordering::kStrongSys:
    case Ordering::kMmioGpu:
    case Ordering::kMmioSys:
      return {Strength::kDevice, CacheMode::kCoherent};
    case Ordering::kStrongSmPrivate:
    case Ordering::kConstantPrivate:
    case Ordering::kConstantCta:
    case Ordering::kConstantCtaPrivate:
    case Ordering::kConstantSm:
    case Ordering::kConstantSmPrivate:
    case Ordering::kConstantVc:
    case Ordering::kConstantVcPrivate:
    case Ordering::kConstantGpu:
      return {is_atomic ? Strength::kBlock : Strength::kWeak, CacheMode::kReadOnly};
  }
  ThrowUnhandled(in.op);
}

std::optional<MemoryUse> UseAt(const std::optional<Effects::Access>& access,
                               const Instruction& in) {
  if (!access) return std::nullopt;
  constexpr int kMatrixRowBytes = 16;
  const int bytes = access->touch == Touch::kAtomic            ? BytesOfAtomic(in.size)
                    : in.op == Op::kLdsm || in.op == Op::kStsm ? kMatrixRowBytes
                                                               : BytesOf(in.size);
  const auto [strength, cache] = VisibilityOf(in, access->touch);
  return MemoryUse{access->space, access->touch, bytes, strength, cache, access->completion};
}

}  // namespace

const Effects& EffectsOf(Op op) {
  const std::optional<Effects>& row = kEffectsByOp[static_cast<uint8_t>(op)];
  if (!row) ThrowUnhandled(op);
  return *row;
}

void ThrowUnhandled(Op op) {
  throw std::logic_error("nothing handles SASS op number " + std::to_string(static_cast<int>(op)));
}

bool OnlyComputes(Op op) {
  const OpClass of = ClassOf(op);
  return of == OpClass::kInteger || of == OpClass::kFloat || of == OpClass::kConversion;
}

bool IsStore(Op op) {
  const std::optional<Effects::Access>& access = EffectsOf(op).access;
  return access && access->touch == Touch::kWrite;
}

std::optional<MemoryUse> MemoryUseOf(const Instruction& in) {
  return UseAt(EffectsOf(in.op).access, in);
}

std::optional<MemoryUse> CopyDestinationOf(const Instruction& in) {
  return UseAt(EffectsOf(in.op).copy_destination, in);
}

Strength StrengthOf(const Instruction& in) {
  const std::optional<MemoryUse> use = MemoryUseOf(in);
  return use ? use->strength : Strength::kWeak;
}

bool UsesReadOnlyCache(const Instruction& in) {
  const std::optional<MemoryUse> use = MemoryUseOf(in);
  return use && use->cache == CacheMode::kReadOnly;
}

SyncObject WaitsFor(const Instruction& in) {
  const bool only_arrives = in.op == Op::kBar && in.barrier_mode == kBarrierArrive;
  return only_arrives ? SyncObject::kNone : EffectsOf(in.op).waits_for;
}

}  // namespace doorbell::sass
