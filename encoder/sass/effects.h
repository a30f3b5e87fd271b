// The one table of what each Op does: what it computes, accesses, arrives at, waits for and steers.
//
// Every Op belongs to one class, and each class has an enum of its own. Code that gives
// instructions a meaning switches twice, with no `default`, so that it stops compiling when an op
// is added or a case is lost:
//
//   switch (ClassOf(in.op)) {
//     case OpClass::kFence:
//       switch (As<FenceOp>(in.op)) {
//         case FenceOp::kLdgdepbar: return CloseCopyGroup();
//         ...
//       }
//     ...
//   }
//   ThrowUnhandled(in.op);
//
// Code that needs only one fact reads it from the op's row. Take an asynchronous copy:
//
//   LDGSTS.E.128 [R0], [R2.64]   reads 16 global bytes and writes 16 shared ones, in a copy group
//   LDGDEPBAR                    arrives at SyncObject::kCopyGroup, which closes the group
//   DEPBAR.LE SB0, 0x0           waits for SyncObject::kScoreboard, which counts closed groups
//   BAR.SYNC 0x0                 arrives at SyncObject::kBlockBarrier, and waits for it
#pragma once

#include <cstdint>
#include <optional>
#include <variant>

#include "encoder/sass/instruction.h"

namespace doorbell::sass {

enum class OpClass : uint8_t {
  kInteger,
  kFloat,
  kConversion,
  kWarp,
  kMemory,
  kFence,
  kJump,
  kConvergence,
  kBarrier,
  kIdle,
  kProgramCounter,  // LEPC alone, which gives an address in the code.
};

// clang-format off
// Integers and moves. semantics.h says what each computes.
enum class IntegerOp : uint8_t {
  kMov, kSel, kPrmt, kP2r, kR2p, kS2r, kCs2r, kR2ur, kIadd3, kViadd, kLea, kImad, kImadWide,
  kImadHi, kIdp, kIabs, kImnmx, kImnmx3, kViaddmnmx, kVabsdiff, kVabsdiff4, kI2i, kI2ip, kShf,
  kLop3, kBmsk, kSgxt, kFlo, kPopc, kBrev, kIsetp, kPlop3, kPlop3Signs
};
// Float arithmetic and comparisons. HADD2 with `to` set only widens a half.
enum class FloatOp : uint8_t {
  kFadd, kFmul, kFfma, kFmnmx, kFsel, kFset, kFsetp, kFchk, kMufu, kDadd, kDmul, kDfma, kDsetp,
  kHadd2, kHmul2, kHfma2, kHfma2Mma, kHmnmx2, kHmnmx3, kHset2, kHsetp2
};
// To, from and between float types.
enum class ConversionOp : uint8_t {
  kF2f, kF2fp, kF2fpTf32, kF2i, kF2ip, kI2f, kI2fp, kFrnd
};
// Those that compute from the registers of other lanes.
enum class WarpOp : uint8_t {
  kShfl, kVote, kMatch, kRedux, kMovm, kHmma, kImma, kDmma
};
// Those that take an address. All but QSPC, which asks for its space, access it.
enum class MemoryOp : uint8_t {
  kLdc, kLdg, kStg, kLds, kSts, kLdl, kStl, kLd, kSt, kAtomg, kAtoms, kAtom, kRed, kLdsm, kStsm,
  kLdgsts, kQspc
};
// Those that order or wait for a thread's own accesses, or manage caches.
enum class FenceOp : uint8_t {
  kLdgdepbar, kDepbar, kMembar, kErrbar, kCctl
};
// Those that may leave the straight line.
enum class JumpOp : uint8_t {
  kBra, kBrx, kCall, kRet, kExit, kBpt
};
// Those that decide which lanes of a warp run together.
enum class ConvergenceOp : uint8_t {
  kBssy, kBsync, kBreak, kBmovFrom, kBmovTo, kWarpsync, kEndCollective
};
// A block's barriers. B2R reads the result of the last BAR.RED.
enum class BarrierOp : uint8_t {
  kBar, kB2r
};
// Those that change no register and no memory. They may still bear on which lanes are together.
enum class IdleOp : uint8_t {
  kYield, kNanosleep, kAcqbulk, kPreexit, kNop
};
// clang-format on

// What the registers and predicates that an op writes depend on.
enum class ResultFrom : uint8_t {
  kNothing,     // It writes none.
  kOwnSources,  // Only that lane's operands.
  kOtherLanes,  // The operands of other lanes of the warp too.
  kMemory,
  kMachine,  // A special register, a barrier, the address windows or the program counter.
};

// The lanes of its warp that must run an op together with a given lane.
enum class LanesNeeded : uint8_t {
  kNone,
  kSourceLane,  // The one that it reads from.
  kNamedLanes,  // Those of its mask.
  kWholeWarp,
};

// What a thread may arrive at or wait for. A control code's own waits are not listed.
enum class SyncObject : uint8_t {
  kNone,
  kBlockBarrier,        // The one that `barrier` names.
  kConvergenceBarrier,  // The one that `convergence_barrier` names.
  kNamedLanes,          // The lanes of the mask in operand b, or all if there is none.
  kCopyGroup,           // The thread's open group of asynchronous copies.
  kScoreboard,          // Those that `scoreboard` and `drained_scoreboards` name.
  kOwnAccesses,         // The thread's earlier accesses, until `fence_scope` can see them.
};

// Where the lanes go for which an op's guard and condition hold.
enum class Steering : uint8_t { kNext, kTarget, kComputedTarget, kCall, kReturn, kExit, kTrap };

enum class Space : uint8_t { kGlobal, kShared, kLocal, kConstant, kGeneric };
enum class Touch : uint8_t { kRead, kWrite, kAtomic };
// When an access has happened, as its own thread sees it.
enum class Completion : uint8_t {
  kInOrder,    // Before the thread's next access.
  kCopyGroup,  // Once a wait has covered the copy group that it is in.
};

// One row of the table: what holds for an op, whatever its modifiers.
struct Effects {
  struct Access {
    Space space;
    Touch touch;
    Completion completion = Completion::kInOrder;
  };

  OpClass op_class;
  std::variant<std::monostate, IntegerOp, FloatOp, ConversionOp, WarpOp, MemoryOp, FenceOp, JumpOp,
               ConvergenceOp, BarrierOp, IdleOp>
      op_in_class;
  ResultFrom result = ResultFrom::kNothing;
  LanesNeeded lanes = LanesNeeded::kNone;
  std::optional<Access> access;            // At the address in operand a.
  std::optional<Access> copy_destination;  // At the address in operand b.
  SyncObject arrives_at = SyncObject::kNone;
  SyncObject waits_for = SyncObject::kNone;  // But see WaitsFor.
  Steering steering = Steering::kNext;
};

const Effects& EffectsOf(Op op);

inline OpClass ClassOf(Op op) { return EffectsOf(op).op_class; }

// For the end of a switch that should have returned. Throws std::logic_error.
[[noreturn]] void ThrowUnhandled(Op op);

// `op` as a member of its class's enum. Throws std::logic_error if it is of another class.
template <typename OpOfClass>
OpOfClass As(Op op) {
  const OpOfClass* found = std::get_if<OpOfClass>(&EffectsOf(op).op_in_class);
  if (found == nullptr) ThrowUnhandled(op);
  return *found;
}

// Whether it is of the integer, float or conversion class, and so does nothing but write registers.
bool OnlyComputes(Op op);
// Whether it may leave the straight line.
inline bool Jumps(Op op) { return EffectsOf(op).steering != Steering::kNext; }
// Whether it writes memory from its registers, and not atomically.
bool IsStore(Op op);

// The rest depends on an instruction's modifiers too.

// The threads with which an access is "morally strong", in the PTX manual's words: it does not race
// with their strong accesses of the same bytes.
enum class Strength : uint8_t { kWeak, kBlock, kDevice };
enum class CacheMode : uint8_t {
  kCoherent,
  kReadOnly,  // It may come from the read-only cache, which need not see its own launch's stores.
};

struct MemoryUse {
  Space space;
  Touch touch;
  int bytes;  // For each lane that gives an address.
  Strength strength = Strength::kWeak;
  CacheMode cache = CacheMode::kCoherent;
  Completion completion = Completion::kInOrder;
};

// What happens at the address in operand a, if anything.
std::optional<MemoryUse> MemoryUseOf(const Instruction& instruction);
// What a copy does at the address in operand b.
std::optional<MemoryUse> CopyDestinationOf(const Instruction& instruction);
// Both are those of MemoryUseOf. An instruction that accesses nothing is weak and coherent.
Strength StrengthOf(const Instruction& instruction);
bool UsesReadOnlyCache(const Instruction& instruction);

// The op's `waits_for`, except that BAR.ARV only arrives.
SyncObject WaitsFor(const Instruction& instruction);

}  // namespace doorbell::sass
