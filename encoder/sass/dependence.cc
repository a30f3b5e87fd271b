// Figures are those of Mesa's NAK (sm80_instr_latencies.rs), except where a comment says otherwise.
// NAK has none for sm_90, where they rest on agreement with ptxas's output.
#include "encoder/sass/dependence.h"

#include <algorithm>
#include <array>

#include "encoder/sass/flow.h"

namespace doorbell::sass {
namespace {

using enum Op;
using Kind = Operand::Kind;

struct Architecture {
  Pipe doubles;
  Pipe double_mma;
  Pipe r2ur;
};

const Architecture& ArchitectureOf(const Target& target) {
  static constexpr Architecture kAmpere{Pipe::kVariable, Pipe::kVariable, Pipe::kVariable};
  static constexpr Architecture kHopper{Pipe::kDouble, Pipe::kTensor, Pipe::kToUniform};
  return target.sm == kSm90.sm ? kHopper : kAmpere;
}

// clang-format off
Pipe PipeOf(const Instruction& in, const Architecture& architecture) {
  if (in.uniform) {
    return in.op == kS2r ? Pipe::kVariable : in.op == kMov || in.op == kLdc ? Pipe::kUniformMove : Pipe::kUniform;
  }
  switch (in.op) {
    case kImad: case kIdp: case kViadd: case kFadd: case kFmul: case kFfma:
      return Pipe::kFma;
    case kImadWide: case kImadHi:
      return Pipe::kWide;
    case kHadd2: case kHmul2: case kHfma2: case kHmnmx2: case kHmnmx3: case kHset2: case kHsetp2:
      return Pipe::kHalf;
    case kHfma2Mma:
      return Pipe::kHalfMma;
    case kDadd: case kDmul: case kDfma: case kDsetp:
      return architecture.doubles;
    case kCs2r:
      return Pipe::kCs2r;
    case kHmma:
    case kImma:
      return WordsOf(in, &Instruction::a) < 4 ? Pipe::kShortTensor : Pipe::kTensor;
    case kDmma:
      return architecture.double_mma;
    case kR2ur:
      return architecture.r2ur;
    case kVote:
      return in.variant != 0 ? Pipe::kToUniform : Pipe::kAlu;
    case kS2r: case kLdc: case kMufu: case kFchk: case kFlo: case kPopc: case kBrev: case kF2f: case kF2i:
    case kMatch: case kI2f: case kFrnd: case kRedux: case kB2r: case kBmovFrom: case kBmovTo:
      return Pipe::kVariable;
    case kShfl: case kMovm: case kQspc:
      return Pipe::kMemory;
    case kDepbar:
      return Pipe::kFlow;
    default:
      return in.op >= kBra ? Pipe::kFlow : in.op >= kLdg ? Pipe::kMemory : Pipe::kAlu;
  }
}

enum Writer { kByAlu, kByFma, kByWideLow, kByWideHigh, kByHalf, kByHalfMma, kByDouble, kByCs2r, kByShortTensor, kByTensor, kWriters };
enum Reader { kAlu, kFma, kWideFactor, kWideAddendHigh, kHalf, kHalfMma, kDouble, kTensor, kMemory, kVariable, kReaders };

// The rows and columns for HFMA2.MMA as a reader, and for f64, are the least that ptxas keeps.
constexpr std::array<std::array<int, kWriters>, kReaders> kReadAfterWrite = {{
    {4, 5, 3, 5, 5, 10, 10, 6, 16, 24},
    {5, 4, 2, 4, 5, 10, 10, 6, 16, 24},
    {5, 4, 4, 6, 5, 10, 10, 6, 16, 24},
    {3, 2, 2, 2, 3, 8, 8, 4, 14, 22},
    {5, 5, 3, 5, 4, 10, 10, 6, 16, 24},
    {6, 6, 6, 6, 6, 10, 10, 6, 16, 24},
    {6, 6, 6, 6, 6, 10, 8, 6, 16, 24},
    {7, 7, 7, 7, 7, 11, 11, 7, 16, 24},
    {5, 5, 5, 5, 5, 7, 7, 5, 15, 23},
    {4, 4, 4, 4, 4, 6, 6, 4, 14, 22},
}};
// clang-format on
constexpr int kGuardLatency = 13;
constexpr int kAfterBarrier = 6;
constexpr int kAfterJump = 5;

bool IsTensor(Pipe pipe) { return pipe == Pipe::kShortTensor || pipe == Pipe::kTensor; }
bool IsDouble(Op op) { return op >= kDadd && op <= kDsetp; }
bool IsUniform(Pipe pipe) { return pipe == Pipe::kUniform || pipe == Pipe::kUniformMove; }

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
    default:
      return kByAlu;
  }
}

Reader ReaderOf(Pipe pipe, const RegisterUse& use) {
  switch (pipe) {
    case Pipe::kFma:
      return kFma;
    case Pipe::kWide:
      if (use.operand != &Instruction::c) return kWideFactor;
      return use.word == 0 ? kFma : kWideAddendHigh;
    case Pipe::kHalf:
      return kHalf;
    case Pipe::kHalfMma:
      return kHalfMma;
    case Pipe::kDouble:
      return kDouble;
    case Pipe::kShortTensor:
    case Pipe::kTensor:
      return kTensor;
    case Pipe::kMemory:
      return kMemory;
    case Pipe::kAlu:
      return kAlu;
    default:
      return kVariable;
  }
}

int ReadOfUniform(const Timed& writer, const Timed& reader, const RegisterUse& read) {
  const bool is_load = reader.instruction.uniform && reader.instruction.op == kLdc;
  if (writer.pipe == Pipe::kToUniform) return 2;
  if (read.operand == &Instruction::guard) return 11;
  if (writer.pipe == Pipe::kUniformMove) return is_load ? 5 : 2;
  if (is_load) return 12;
  if (IsUniform(reader.pipe)) return 4;
  return reader.pipe >= Pipe::kFlow ? 9 : 6;
}

int ReadAfterWrite(const Timed& writer, const RegisterUse& write, const Timed& reader,
                   const RegisterUse& read) {
  if (write.id.file == Kind::kUniform || write.id.file == Kind::kUniformPredicate) {
    return ReadOfUniform(writer, reader, read);
  }
  if (write.id.file == Kind::kPredicate) {
    // ptxas keeps a cycle less than NAK before an instruction that is queued.
    if (reader.HasVariableLatency()) return kGuardLatency - 1;
    if (read.operand == &Instruction::guard || reader.pipe == Pipe::kFlow) return kGuardLatency;
    return writer.pipe == reader.pipe || writer.pipe == Pipe::kWide ? 4 : 5;
  }
  const bool widens = writer.pipe == Pipe::kHalf && reader.pipe == Pipe::kHalf &&
                      (writer.instruction.to == kF32 || reader.instruction.to == kF32);
  return kReadAfterWrite[ReaderOf(reader.pipe, read)][WriterOf(writer, write)] + (widens ? 1 : 0);
}

int WriteAfterWrite(const Timed& first, const RegisterUse& write, const Timed& second) {
  if (write.id.file != Kind::kRegister) return 1;
  if (IsTensor(first.pipe)) {
    const int sooner = first.pipe == Pipe::kShortTensor ? 8 : 0;
    return (IsTensor(second.pipe) ? 16 : second.HasVariableLatency() ? 23 : 20) - sooner;
  }
  // But for memory, these are the least that ptxas keeps.
  if (IsDouble(second.instruction.op)) return 1;
  return second.pipe == Pipe::kMemory ? 5 : second.pipe == Pipe::kVariable ? 2 : 1;
}

int WriteAfterRead(const Timed& reader, const RegisterUse& read, const Timed& writer) {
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

template <typename Visit>
void ForEachDependence(const Timed& first, const Timed& second, Visit visit) {
  for (const RegisterUse& x : first.uses) {
    for (const RegisterUse& y : second.uses) {
      if (x.id == y.id && (x.IsWrite() || y.IsWrite())) visit(x, y);
    }
  }
}

enum class Queue { kNone, kShared, kFar, kSpecialFunctions, kDoubles, kToUniform };

Queue QueueOf(const Timed& timed) {
  const Op op = timed.instruction.op;
  if (!timed.HasVariableLatency()) return Queue::kNone;
  if (op == kS2r && timed.instruction.uniform) return Queue::kToUniform;
  if (op == kLdc) return Queue::kNone;
  if (IsDouble(op)) return Queue::kDoubles;
  if (op == kMufu || op == kFlo || op == kPopc || op == kBrev || (op >= kF2f && op <= kFrnd)) {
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
      pipe(PipeOf(instruction, ArchitectureOf(target))),
      uses(UsesOf(instruction)) {}

int LeastDistance(const Timed& first, const Timed& second) {
  int distance = 1;
  if (first.instruction.op == kBar && second.pipe == Pipe::kMemory) distance = kAfterBarrier;
  if (Jumps(first.instruction.op) && first.instruction.op != kCall) distance = kAfterJump;
  if (first.HasVariableLatency()) return distance;
  ForEachDependence(first, second, [&](const RegisterUse& x, const RegisterUse& y) {
    distance = std::max(distance, !x.IsWrite()  ? WriteAfterRead(first, x, second)
                                  : y.IsWrite() ? WriteAfterWrite(first, x, second)
                                                : ReadAfterWrite(first, x, second, y));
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

}  // namespace doorbell::sass
