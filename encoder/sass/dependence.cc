// Figures are those of Mesa's NAK (sm80_instr_latencies.rs), except where a comment says otherwise.
#include "encoder/sass/dependence.h"

#include <algorithm>
#include <array>

#include "encoder/sass/table.h"

namespace doorbell::sass {
namespace {

using Kind = Operand::Kind;

enum Writer { kByAlu, kByFma, kByWideLow, kByWideHigh, kByHalf, kByTensor, kWriters };
enum Reader {
  kAlu,
  kFma,
  kWideFactor,
  kWideAddendHigh,
  kHalf,
  kTensor,
  kMemory,
  kVariable,
  kReaders
};

constexpr std::array<std::array<int, kWriters>, kReaders> kReadAfterWrite = {{
    {4, 5, 3, 5, 5, 24},
    {5, 4, 2, 4, 5, 24},
    {5, 4, 4, 6, 5, 24},
    {3, 2, 2, 2, 3, 22},
    {5, 5, 3, 5, 5, 24},
    {7, 7, 7, 7, 7, 24},
    {5, 5, 5, 5, 5, 23},
    {4, 4, 4, 4, 4, 22},
}};
constexpr int kGuardLatency = 13;
constexpr int kPredicateLatency = 4;
// NAK allows 2 after ULDC, but ptxas never goes below 6 on sm_86.
constexpr int kUniformLatency = 6;
constexpr int kAfterBarrier = 6;
// The spacing that ptxas keeps.
constexpr int kBetweenHmmas = 8;
constexpr int kAfterJump = 5;

Pipe PipeOf(const Instruction& instruction) { return SpecOf(instruction.op).pipe; }

Writer WriterOf(Pipe pipe, const RegisterUse& use) {
  if (pipe == Pipe::kWide) return use.word == 0 ? kByWideLow : kByWideHigh;
  if (pipe == Pipe::kTensor) return kByTensor;
  if (pipe == Pipe::kHalf) return kByHalf;
  return pipe == Pipe::kFma ? kByFma : kByAlu;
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
    case Pipe::kTensor:
      return kTensor;
    case Pipe::kMemory:
      return kMemory;
    case Pipe::kVariable:
      return kVariable;
    default:
      return kAlu;
  }
}

int ReadAfterWrite(Pipe writer, const RegisterUse& write, Pipe reader, const RegisterUse& read) {
  if (write.file == Kind::kRegister) {
    return kReadAfterWrite[ReaderOf(reader, read)][WriterOf(writer, write)];
  }
  return read.operand == &Instruction::guard ? kGuardLatency : kPredicateLatency;
}

int WriteAfterWrite(Pipe first, const RegisterUse& write, Pipe second) {
  if (first == Pipe::kTensor) {
    return second == Pipe::kTensor ? 16 : second >= Pipe::kMemory ? 23 : 20;
  }
  if (second >= Pipe::kMemory) return 6;
  // Across fixed pipes we have no figure, so wait until the first result could be read.
  return first == second ? 1 : kReadAfterWrite[kAlu][WriterOf(first, write)];
}

int WriteAfterRead(Pipe reader, Pipe writer) {
  if (reader == Pipe::kTensor) return writer >= Pipe::kMemory ? 1 : 7;
  return writer >= Pipe::kMemory || writer == Pipe::kTensor ? 2 : 1;
}

template <typename Visit>
void ForEachDependence(const Instruction& first, const Instruction& second, Visit visit) {
  const std::vector<RegisterUse> later = UsesOf(second);
  for (const RegisterUse& x : UsesOf(first)) {
    for (const RegisterUse& y : later) {
      if (x.SameRegister(y) && (x.IsWrite() || y.IsWrite())) visit(x, y);
    }
  }
}

}  // namespace

std::vector<RegisterUse> UsesOf(const Instruction& instruction) {
  std::vector<RegisterUse> uses;
  const auto add = [&](Operand Instruction::*member, int words) {
    const Operand& operand = instruction.*member;
    if (operand.kind >= Kind::kImmediate || operand.IsHardwired()) return;
    for (int word = 0; word < words; ++word) {
      uses.push_back({operand.kind, operand.value + word, member, word});
    }
  };
  add(&Instruction::guard, 1);
  for (const OperandSpec& spec : SpecOf(instruction.op).operands) {
    if (spec.member != nullptr) add(spec.member, RegistersSpanned(instruction, spec.span));
  }
  return uses;
}

int RegistersNeeded(const Instruction& instruction) {
  int64_t needed = 0;
  for (const RegisterUse& use : UsesOf(instruction)) {
    if (use.file == Kind::kRegister) needed = std::max(needed, use.number + 1 + kReservedRegisters);
  }
  return static_cast<int>(needed);
}

std::vector<int64_t> Successors(const Instruction& instruction, int64_t index) {
  std::vector<int64_t> next;
  const bool jumps = instruction.op == Op::kBra || instruction.op == Op::kExit;
  if (!jumps || instruction.guard != kPt) next.push_back(index + 1);
  if (instruction.op == Op::kBra) next.push_back(index + 1 + instruction.number / kWordBytes);
  return next;
}

bool HasVariableLatency(const Instruction& instruction) {
  return PipeOf(instruction) >= Pipe::kMemory;
}

int LeastDistance(const Instruction& first, const Instruction& second) {
  const Pipe from = PipeOf(first);
  const Pipe to = PipeOf(second);
  int distance = 1;
  if (first.op == Op::kBar) distance = kAfterBarrier;
  if (first.op == Op::kBra || first.op == Op::kExit) distance = kAfterJump;
  if (from == Pipe::kTensor && to == Pipe::kTensor) distance = kBetweenHmmas;
  if (HasVariableLatency(first)) return distance;
  ForEachDependence(first, second, [&](const RegisterUse& x, const RegisterUse& y) {
    const int needed = x.file == Kind::kUniform ? kUniformLatency
                       : !x.IsWrite()           ? WriteAfterRead(from, to)
                       : y.IsWrite()            ? WriteAfterWrite(from, x, to)
                                                : ReadAfterWrite(from, x, to, y);
    distance = std::max(distance, needed);
  });
  return distance;
}

Wait WaitNeeded(const Instruction& first, const Instruction& second) {
  Wait wait = Wait::kNothing;
  ForEachDependence(first, second, [&](const RegisterUse& x, const RegisterUse&) {
    // A guard is read at issue.
    if (x.operand == &Instruction::guard) return;
    wait = std::max(wait, x.IsWrite() ? Wait::kResultWritten : Wait::kSourcesRead);
  });
  return wait;
}

}  // namespace doorbell::sass
