// Counts what each instruction does, for each launch statement.
#pragma once

#include <map>
#include <vector>

#include "encoder/sass/instruction.h"
#include "program/build/device.h"
#include "sim/core/code.h"
#include "sim/exec/registers.h"

namespace doorbell::sim {

// By an instruction's place in the program region.
using CountsByInstruction = std::vector<Counters>;

// Adds what the `enabled` lanes are about to do.
void Count(const sass::Instruction& instruction, uint32_t enabled, WarpRegisters& registers,
           Counters& counters);

class Profiler {
 public:
  // Not for several threads at once.
  void Add(uint32_t site, const Code& code, const CountsByInstruction& counts);
  // Sets `all` and `main_loop`.
  void Summarise(uint32_t site, SiteProfile& profile) const;

 private:
  struct Issued {
    Counters counters;
    std::optional<int64_t> loop_start;  // If it is a backward branch.
  };

  std::map<uint32_t, std::map<int64_t, Issued>> sites_;
};

}  // namespace doorbell::sim
