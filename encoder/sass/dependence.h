// What must lie between two instructions: cycles by the latency table, or a scoreboard.
#pragma once

#include <vector>

#include "encoder/sass/operands.h"
#include "program/target.h"

namespace doorbell::sass {

// Decides latency. The last two finish when they finish, so scoreboards guard them.
enum class Pipe : uint8_t {
  kAlu,
  kFma,
  kWide,
  kHalf,
  kHalfMma,
  kDouble,
  kCs2r,
  kShortTensor,
  kTensor,
  kUniform,
  kUniformMove,
  kToUniform,
  kFlow,
  kMemory,
  kVariable
};

// An instruction, with what its timing depends on.
struct Timed {
  Timed(const Instruction& instruction, const Target& target);

  bool HasVariableLatency() const { return pipe >= Pipe::kMemory; }

  Instruction instruction;
  const Target* target;
  Pipe pipe;
  std::vector<RegisterUse> uses;
};

// No fixed latency is longer.
inline constexpr int kLongestLatency = 24;
// From raising a scoreboard to waiting on it.
inline constexpr int kScoreboardDelay = 2;

// From its issue to the next one's, at least.
int CyclesOf(const Instruction& instruction);
// As in a wait mask; 0 for kNoScoreboard.
constexpr int ScoreboardBit(uint8_t scoreboard) {
  return scoreboard == kNoScoreboard ? 0 : 1 << scoreboard;
}

// The least sum of stalls from `first` up to `second` that fixed latencies demand.
int LeastDistance(const Timed& first, const Timed& second);

// What `second` must wait for, if `first` has variable latency.
enum class Wait { kNothing, kSourcesRead, kResultWritten };
Wait WaitNeeded(const Timed& first, const Timed& second);

// How far `first` must have got once `later` has got as far as `reached`, because the two go
// through one queue in order. ptxas relies on this; the scheduler here does not.
Wait ImpliedByOrder(const Timed& first, const Timed& later, Wait reached);

}  // namespace doorbell::sass
