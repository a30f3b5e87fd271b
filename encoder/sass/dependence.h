// What instructions read and write, where control goes, and the sm_86 latency table.
#pragma once

#include <vector>

#include "encoder/sass/instruction.h"

namespace doorbell::sass {

struct RegisterUse {
  Operand::Kind file;
  int64_t number;
  Operand Instruction::*operand;
  int word;  // Within the operand.

  bool IsWrite() const {
    return operand == &Instruction::d || operand == &Instruction::predicate_out;
  }
  bool SameRegister(const RegisterUse& other) const {
    return file == other.file && number == other.number;
  }
};

// Every register, uniform register and predicate but the hardwired ones.
std::vector<RegisterUse> UsesOf(const Instruction& instruction);

// The count that a launch must ask for to run `instruction`.
int RegistersNeeded(const Instruction& instruction);

// The indices that may run after `instruction`, which is at `index`. They may lie outside the code.
std::vector<int64_t> Successors(const Instruction& instruction, int64_t index);

bool HasVariableLatency(const Instruction& instruction);

// No fixed latency is longer.
inline constexpr int kLongestLatency = 24;
// From raising a scoreboard to waiting on it.
inline constexpr int kScoreboardDelay = 2;

// The least sum of stalls from `first` up to `second` that fixed latencies demand.
int LeastDistance(const Instruction& first, const Instruction& second);

// What `second` must wait for, if `first` has variable latency.
enum class Wait { kNothing, kSourcesRead, kResultWritten };
Wait WaitNeeded(const Instruction& first, const Instruction& second);

}  // namespace doorbell::sass
