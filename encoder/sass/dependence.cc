// Figures are those of Mesa's NAK (sm80_instr_latencies.rs), except where a comment says otherwise.
// NAK has none for sm_90, where they rest on agreement with ptxas's output.
#include "encoder/sass/dependence.h"

#include <algorithm>
#include <array>
#include <functional>

#include "encoder/sass/effects.h"
#include "encoder/sass/flow.h"

namespace doorbell::sass {
namespace {

using enum Op;
using Kind = Operand::Kind;

// clang-format off
// The pipe of an instruction that is not on the uniform datapath.
Pipe VectorPipeOf(const Instruction& in, const Target::Timing& timing) {
  // ptxas gives SYNCS its address a cycle sooner than any other access.
  if (in.atomic == kAtomicArriveWithBytes || in.atomic == kAtomicTestPhase) return Pipe::kVariable;
  switch (in.op) {
    case kMov: case kSel: case kPrmt: case kP2r: case kR2p: case kLepc: case kIadd3: case kLea:
    case kIabs: case kImnmx: case kImnmx3: case kViaddmnmx: case kVabsdiff: case kVabsdiff4:
    case kI2i: case kI2ip: case kShf: case kLop3: case kBmsk: case kSgxt: case kIsetp: case kPlop3:
    case kPlop3Signs: case kFmnmx: case kFsel: case kFset: case kFsetp: case kHmnmx3: case kF2fp:
    case kF2fpTf32: case kF2ip: case kI2fp:
      return Pipe::kAlu;
    case kImad: case kIdp: case kViadd: case kFadd: case kFmul: case kFfma:
      return Pipe::kFma;
    case kImadWide: case kImadHi:
      return Pipe::kWide;
    case kHadd2: case kHmul2: case kHfma2: case kHmnmx2: case kHset2: case kHsetp2:
      return Pipe::kHalf;
    case kHfma2Mma:
      return Pipe::kHalfMma;
    case kDadd: case kDmul: case kDfma: case kDsetp:
      return timing.doubles_are_fixed ? Pipe::kDouble : Pipe::kVariable;
    case kCs2r:
      return WordsOf(in, &Instruction::d) == 2 ? Pipe::kCs2r : Pipe::kAlu;
    case kHmma: case kImma:
      return WordsOf(in, &Instruction::a) < 4 ? Pipe::kShortTensor : Pipe::kTensor;
    case kR2ur:
      return timing.r2ur_is_fixed ? Pipe::kToUniform : Pipe::kVariable;
    case kVote:
      return in.writes_uniform ? Pipe::kToUniform : Pipe::kAlu;
    case kS2r: case kLdc: case kMufu: case kFchk: case kFlo: case kPopc: case kBrev: case kF2f:
    case kF2i: case kI2f: case kFrnd: case kMatch: case kRedux: case kDmma: case kB2r:
    case kBmovFrom: case kBmovTo:
      return Pipe::kVariable;
    case kShfl: case kMovm: case kLdg: case kStg: case kLds: case kSts: case kLdl: case kStl:
    case kLd: case kSt: case kAtomg: case kAtoms: case kAtom: case kRed: case kLdsm: case kStsm:
    case kLdgsts: case kQspc: case kLdgdepbar: case kMembar: case kErrbar: case kCctl:
      return Pipe::kMemory;
    case kDepbar: case kBra: case kBrx: case kCall: case kRet: case kExit: case kBpt: case kBssy:
    case kBsync: case kBreak: case kWarpsync: case kEndCollective: case kBar: case kYield:
    case kNanosleep: case kAcqbulk: case kPreexit: case kNop:
      return Pipe::kFlow;
  }
  ThrowUnhandled(in.op);
}

Pipe UniformPipeOf(Op op) {
  if (op == kS2r) return Pipe::kVariable;
  if (op == kAtoms) return Pipe::kMemory;
  if (op == kMov || op == kLdc) return Pipe::kUniformMove;
  if (ClassOf(op) != OpClass::kInteger) ThrowUnhandled(op);
  return Pipe::kUniform;
}

Pipe PipeOf(const Instruction& in, const Target& target) {
  switch (target.timing.table) {
    case LatencyTable::kAmpere:  // The only one so far: all the figures in this file.
      return in.uniform ? UniformPipeOf(in.op) : VectorPipeOf(in, target.timing);
  }
  RefuseTarget(target, "latency table");
}

// The columns and the rows of kReadAfterWrite.
enum Writer { kByAlu, kByFma, kByWideLow, kByWideHigh, kByHalf, kByHalfMma, kByDouble, kByCs2r, kByShortTensor, kByTensor, kWriters };
enum Reader { kAlu, kFma, kWideFactor, kWideAddendHigh, kHalf, kHalfMma, kDouble, kTensor, kMemory, kVariable, kReaders };

// Cycles from a register's write to its read. Among HFMA2.MMA and f64 arithmetic, these are
// the least that ptxas keeps.
constexpr std::array<std::array<int, kWriters>, kReaders> kReadAfterWrite = {{
    {4, 5, 3, 5, 5, 10, 10, 6, 16, 24},
    {5, 4, 2, 4, 5, 10, 10, 6, 16, 24},
    {5, 4, 4, 6, 5, 10, 10, 6, 16, 24},
    {3, 2, 2, 2, 3, 8, 8, 4, 14, 22},
    {5, 5, 3, 5, 4, 10, 10, 6, 16, 24},
    {6, 6, 6, 6, 6, 8, 10, 6, 16, 24},
    {6, 6, 6, 6, 6, 8, 8, 6, 16, 24},
    {7, 7, 7, 7, 7, 11, 11, 7, 16, 24},
    {5, 5, 5, 5, 5, 7, 7, 5, 15, 23},
    {4, 4, 4, 4, 4, 6, 6, 4, 14, 22},
}};
// clang-format on
// From a predicate's write to its use as a guard.
constexpr int kGuardLatency = 13;
// Where R2UR has no scoreboard. This is the least that ptxas keeps.
constexpr int kR2urLatency = 13;
// NAK has less than ptxas keeps among HFMA2.MMA and f64 arithmetic.
constexpr int kNakAmongSlowUnits = 6;
constexpr int kAfterBarrier = 6;
constexpr int kAfterJump = 5;

bool IsTensor(Pipe pipe) { return pipe == Pipe::kShortTensor || pipe == Pipe::kTensor; }
bool IsSlow(Pipe pipe) { return pipe == Pipe::kHalfMma || pipe == Pipe::kDouble; }
bool IsDouble(Op op) { return op == kDadd || op == kDmul || op == kDfma || op == kDsetp; }
bool ComparesHalves(Op op) { return op == kHmnmx2 || op == kHset2 || op == kHsetp2; }
// Whether it reads its predicates and uniform registers as it issues, ahead of any arithmetic unit.
bool ReadsAtIssue(const Timed& timed) {
  return timed.pipe == Pipe::kFlow || timed.HasVariableLatency();
}
bool Multiplies(Pipe pipe) { return pipe == Pipe::kFma || pipe == Pipe::kWide; }
bool IsUniform(Kind file) { return file == Kind::kUniform || file == Kind::kUniformPredicate; }
bool IsFixedR2ur(const Timed& timed) {
  return timed.pipe == Pipe::kToUniform && timed.instruction.op == kR2ur;
}
// UMOV, ULDC and VOTEU write sooner than uniform arithmetic does.
bool IsEarlyUniform(const Timed& timed) {
  return timed.pipe == Pipe::kUniformMove ||
         (timed.pipe == Pipe::kToUniform && timed.instruction.op == kVote);
}

Writer WriterOf(const Timed& writer, const RegisterUse& use) {
  switch (writer.pipe) {
    case Pipe::kFma:
      return kByFma;
    case Pipe::kWide:
      return use.word == 0 && writer.instruction.op == kImadWide ? kByWideLow : kByWideHigh;
    case Pipe::kHalf:
      return kByHalf;
    case Pipe::kHalfMma:
      return kByHalfMma;
    case Pipe::kDouble:
      return kByDouble;
    case Pipe::kCs2r:
      return kByCs2r;
    case Pipe::kShortTensor:
      return kByShortTensor;
    case Pipe::kTensor:
      return kByTensor;
    case Pipe::kAlu:
      return kByAlu;
    // None of these writes a lane's own registers after a fixed time.
    case Pipe::kUniform:
    case Pipe::kUniformMove:
    case Pipe::kToUniform:
    case Pipe::kFlow:
    case Pipe::kMemory:
    case Pipe::kVariable:
      break;
  }
  ThrowUnhandled(writer.instruction.op);
}

Reader ReaderOf(const Timed& reader, const RegisterUse& use) {
  // f64 arithmetic and DMMA have the same figures whether or not their own latency is fixed.
  if (IsDouble(reader.instruction.op)) return kDouble;
  if (reader.instruction.op == kDmma) return kTensor;
  switch (reader.pipe) {
    case Pipe::kFma:
      return kFma;
    case Pipe::kWide:
      if (use.operand != &Instruction::c) return kWideFactor;
      return use.word == 0 ? kFma : kWideAddendHigh;
    case Pipe::kHalf:
      return kHalf;
    case Pipe::kHalfMma:
      return kHalfMma;
    case Pipe::kShortTensor:
    case Pipe::kTensor:
      return kTensor;
    case Pipe::kMemory:
      return kMemory;
    case Pipe::kAlu:
      return kAlu;
    case Pipe::kDouble:
      return kDouble;
    case Pipe::kToUniform:
    case Pipe::kFlow:
    case Pipe::kVariable:
      return kVariable;
    // None of these reads a lane's own registers.
    case Pipe::kCs2r:
    case Pipe::kUniform:
    case Pipe::kUniformMove:
      break;
  }
  ThrowUnhandled(reader.instruction.op);
}

int ReadOfUniform(const Timed& writer, const Timed& reader, const RegisterUse& read) {
  if (IsFixedR2ur(writer)) return kR2urLatency;
  const bool is_early = IsEarlyUniform(writer);
  if (read.operand == &Instruction::guard) return is_early ? 5 : 11;
  if (reader.instruction.uniform && reader.instruction.op == kLdc) return is_early ? 5 : 12;
  if (reader.pipe == Pipe::kFlow && read.id.file == Kind::kUniform) return is_early ? 3 : 10;
  if (is_early) return read.id.file == Kind::kUniform || reader.pipe == Pipe::kFlow ? 2 : 1;
  if (reader.pipe == Pipe::kUniform) return 4;
  if (reader.pipe == Pipe::kUniformMove) return 7;
  // On sm_90, ptxas keeps as much before f64 arithmetic as if it were queued.
  return ReadsAtIssue(reader) || reader.pipe == Pipe::kDouble ? 9 : 6;
}

int ReadOfPredicate(const Timed& writer, const Timed& reader, const RegisterUse& read) {
  const bool is_at_issue =
      read.operand == &Instruction::guard || ReadsAtIssue(reader) || reader.instruction.op == kVote;
  if (writer.pipe == Pipe::kDouble) return is_at_issue ? kGuardLatency + 1 : 6;
  if (is_at_issue || reader.pipe == Pipe::kDouble) return kGuardLatency;
  return writer.pipe == reader.pipe || (Multiplies(writer.pipe) && Multiplies(reader.pipe)) ? 4 : 5;
}

int ReadAfterWrite(const Timed& writer, const RegisterUse& write, const Timed& reader,
                   const RegisterUse& read) {
  if (IsUniform(write.id.file)) return ReadOfUniform(writer, reader, read);
  if (write.id.file == Kind::kPredicate) return ReadOfPredicate(writer, reader, read);
  const Instruction& from = writer.instruction;
  const Instruction& to = reader.instruction;
  // Arithmetic, comparisons and widenings of halves each have a unit of their own.
  const bool changes_unit =
      writer.pipe == Pipe::kHalf && reader.pipe == Pipe::kHalf &&
      (from.to == kF32 || to.to == kF32 || ComparesHalves(from.op) != ComparesHalves(to.op));
  return kReadAfterWrite[ReaderOf(reader, read)][WriterOf(writer, write)] + (changes_unit ? 1 : 0);
}

int OverwriteOfUniform(const Timed& first, const Timed& second) {
  if (IsFixedR2ur(first)) {
    if (IsFixedR2ur(second)) return 1;
    // These two are the least that ptxas keeps.
    return second.pipe == Pipe::kUniform       ? 9
           : second.pipe == Pipe::kUniformMove ? 11
                                               : kR2urLatency;
  }
  if (first.pipe == Pipe::kUniform) return second.pipe == Pipe::kUniform ? 1 : 7;
  return second.HasVariableLatency() ? 4 : 1;
}

int OverwriteOfPredicate(const Timed& first, const Timed& second) {
  if (first.pipe == second.pipe) return 1;
  if (IsDouble(second.instruction.op) || second.pipe == Pipe::kHalf) return 7;
  return second.HasVariableLatency() ? 10 : first.pipe == Pipe::kDouble ? 2 : 1;
}

// For a register, NAK has less if the first has no guard, but ptxas keeps this much either way.
int WriteAfterWrite(const Timed& first, const RegisterUse& write, const Timed& second) {
  if (IsUniform(write.id.file)) return OverwriteOfUniform(first, second);
  if (write.id.file == Kind::kPredicate) return OverwriteOfPredicate(first, second);
  if (IsTensor(first.pipe)) {
    const int sooner = first.pipe == Pipe::kShortTensor ? 8 : 0;
    return (IsTensor(second.pipe) ? 16 : second.HasVariableLatency() ? 23 : 20) - sooner;
  }
  if (IsDouble(second.instruction.op)) return 1;
  if (IsTensor(second.pipe)) return 2;
  if (second.HasVariableLatency()) return IsSlow(first.pipe) ? 10 : 6;
  if (!IsSlow(first.pipe)) return 1;
  if (second.pipe == Pipe::kHalfMma) return 2;
  if (second.pipe == Pipe::kCs2r) return 4;
  return second.pipe == Pipe::kHalf && second.instruction.to == kF32 ? 5 : 6;
}

int WriteAfterRead(const Timed& reader, const RegisterUse& read, const Timed& writer) {
  if (IsUniform(read.id.file) && reader.pipe == Pipe::kUniform && IsEarlyUniform(writer)) {
    return read.operand == &Instruction::guard ? 1 : read.id.file == Kind::kUniform ? 3 : 2;
  }
  if (read.id.file != Kind::kRegister) return 1;
  const bool writes_late = writer.HasVariableLatency() || IsTensor(writer.pipe);
  if (reader.pipe == Pipe::kTensor) return writes_late ? 1 : 7;
  // ptxas keeps nothing more after these two, or before f64 arithmetic.
  if (reader.pipe == Pipe::kShortTensor || reader.pipe == Pipe::kDouble ||
      IsDouble(writer.instruction.op)) {
    return 1;
  }
  return writes_late ? 2 : 1;
}

// `x` and `y` are uses of one register.
int DistanceFor(const Timed& first, const RegisterUse& x, const Timed& second, const RegisterUse& y,
                Rules rules) {
  if (!x.IsWrite()) return WriteAfterRead(first, x, second);
  if (y.IsWrite()) return rules == Rules::kAll ? WriteAfterWrite(first, x, second) : 1;
  const bool is_among_slow_units =
      IsSlow(first.pipe) && (IsSlow(second.pipe) || IsDouble(second.instruction.op));
  if (rules == Rules::kPublished && is_among_slow_units) return kNakAmongSlowUnits;
  return ReadAfterWrite(first, x, second, y);
}

// The least stall that ptxas keeps on an instruction that may jump; 1 for any other.
int StallOfJump(const Timed& timed) {
  const Op op = timed.instruction.op;
  if (op == kExit) return timed.target->timing.after_exit;
  if (op == kRet) return timed.target->timing.after_return;
  return Jumps(op) && op != kCall ? kAfterJump : 1;
}

template <typename Visit>
void ForEachDependence(const Timed& first, const Timed& second, Visit visit) {
  for (const RegisterUse& x : first.uses) {
    for (const RegisterUse& y : second.uses) {
      if (x.id == y.id && (x.IsWrite() || y.IsWrite())) visit(x, y);
    }
  }
}

// Instructions of variable latency that finish in the order of their issue. One with kNone is taken
// to keep no order with any other, which is the safe guess.
enum class Queue {
  kNone,
  kShared,
  kFar,
  kSpecialFunctions,
  kDoubles,
  kDoubleMma,
  kToUniform,
  kReductions
};

Queue QueueOf(const Timed& timed) {
  const Op op = timed.instruction.op;
  if (!timed.HasVariableLatency()) return Queue::kNone;
  if (op == kS2r && timed.instruction.uniform) return Queue::kToUniform;
  if (op == kDmma) return Queue::kDoubleMma;
  if (op == kRedux) return Queue::kReductions;
  if (op == kLdc) return Queue::kNone;
  if (IsDouble(op)) return Queue::kDoubles;
  if (op == kMufu || op == kFchk || op == kFlo || op == kPopc || op == kBrev || op == kF2f ||
      op == kF2i || op == kI2f || op == kFrnd) {
    return Queue::kSpecialFunctions;
  }
  if (const auto use = MemoryUseOf(timed.instruction)) {
    return use->space == Space::kShared ? Queue::kShared : Queue::kFar;
  }
  return op == kShfl || op == kMovm ? Queue::kShared : Queue::kNone;
}

}  // namespace

Timed::Timed(const Instruction& instruction, const Target& target)
    : instruction(instruction),
      target(&target),
      pipe(PipeOf(instruction, target)),
      uses(UsesOf(instruction)) {
  // What a called function writes is guarded by that function's own control codes.
  if (CallsOutside(instruction)) std::erase_if(uses, std::mem_fn(&RegisterUse::IsWrite));
  for (const RegisterUse& use : uses) (use.IsWrite() ? writes : reads).set(BitOf(use.id));
}

size_t BitOf(const RegisterId& id) {
  const size_t first = id.file == Kind::kRegister    ? 0
                       : id.file == Kind::kUniform   ? 272
                       : id.file == Kind::kPredicate ? 352
                                                     : 368;
  return first + id.number;
}

// ptxas gives ERRBAR no stall, and counts on it to take 4 cycles.
int CyclesOf(const Instruction& in) {
  return std::max<int>(in.control.stall, in.op == kErrbar ? 4 : 1);
}

bool HasFigures(Rules rules, const Target& target) {
  return rules == Rules::kAll || target.timing.is_published;
}

int LeastDistance(const Timed& first, const Timed& second, Rules rules, uint64_t settled) {
  if (!HasFigures(rules, *first.target)) return 1;
  int distance = rules == Rules::kAll ? StallOfJump(first) : 1;
  if (first.instruction.op == kBar && second.pipe == Pipe::kMemory) distance = kAfterBarrier;
  if (first.HasVariableLatency()) return distance;
  ForEachDependence(first, second, [&](const RegisterUse& x, const RegisterUse& y) {
    if ((settled >> (&x - first.uses.data()) & 1) != 0) return;
    distance = std::max(distance, DistanceFor(first, x, second, y, rules));
  });
  return distance;
}

Wait WaitNeeded(const Timed& first, const Timed& second) {
  Wait wait = Wait::kNothing;
  ForEachDependence(first, second, [&](const RegisterUse& x, const RegisterUse&) {
    // Predicates and uniform registers are read at issue.
    if (!x.IsWrite() && x.id.file != Kind::kRegister) return;
    // A generic atomic knows whether it will act once it has its address.
    const bool is_late =
        x.IsWrite() && (first.instruction.op != kAtom || x.id.file == Kind::kRegister);
    wait = std::max(wait, is_late ? Wait::kResultWritten : Wait::kSourcesRead);
  });
  return wait;
}

Wait ImpliedByOrder(const Timed& first, const Timed& later, Wait reached) {
  const Queue ours = QueueOf(first);
  const Queue theirs = QueueOf(later);
  if (ours == Queue::kNone) return Wait::kNothing;
  // Global and local loads may return in any order.
  if (ours == theirs && ours != Queue::kFar) return reached;
  const bool in_memory = first.pipe == Pipe::kMemory && later.pipe == Pipe::kMemory;
  return in_memory ? std::min(reached, Wait::kSourcesRead) : Wait::kNothing;
}

std::optional<int> LatencyOnceStarted(const Timed& timed) {
  if (timed.instruction.op != kDmma) return std::nullopt;
  return timed.target->timing.dmma_latency;
}

bool HoldsUntilSourcesAreRead(const Timed& first, const Timed& later) {
  const Instruction& in = later.instruction;
  const bool blocks_at_once = in.op == kBar && in.barrier_mode == kBarrierSync && in.blocks_at_once;
  return blocks_at_once && first.target->timing.barriers_hold && first.pipe == Pipe::kMemory &&
         QueueOf(first) != Queue::kNone;
}

}  // namespace doorbell::sass
