// A build's program region, decoded once.
#pragma once

#include <optional>
#include <vector>

#include "encoder/sass/instruction.h"
#include "encoder/sass/spare_words.h"
#include "program/build/manifest.h"
#include "sim/core/wait_loops.h"

namespace doorbell::sim {

struct Code {
  explicit Code(const Build& build);

  // The text of the instruction at `at`, with its offset from `entry`.
  std::string Describe(int64_t at, int64_t entry) const;

  struct Slot {
    std::optional<sass::Instruction> instruction;  // Empty if it is unknown or not modelled.
    uint32_t registers_needed = 0;
    uint8_t live_words = 0;      // A bit for each word of a load that is used, and is not spare.
    bool starts_atomic = false;  // See sass::AtomicAfterLoad.
    sass::SpareRole spare;
    bool guesses_for_swap = false;  // See sass::GuessesForSwap.
    WaitRole wait = WaitRole::kNone;
  };

  const Build& build;
  sass::Code instructions;
  std::vector<Slot> slots;
  bool uses_reserve = false;  // See sass::AsksForReservedSharedMemory.
};

}  // namespace doorbell::sim
