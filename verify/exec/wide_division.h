// Finds ptxas's division of 64-bit values in a kernel's code, by running it once on variables.
//
//     m  = F2I.U64.TRUNC (MUFU.RCP (I2F.U64.RP d)) + 0x1ffffffe
//     m += high(m * (-m * d)), twice
//     e  = high(m * x)
//     p  = x - e * d >= d
//     p' = x - (e + p) * d >= d
//
// Each step is several instructions on words. A word counts as a step's result if algebra shows the
// two equal, so registers, order and the way of carrying do not matter.
//
// Let E be 2^64 - m * d, for d > 0. With RCP within one unit in the last place, 0 < E <= 2^44 + d
// at first. A refinement keeps E positive, does not raise it, and leaves it below E^2 / 2^64 + d.
// After two, E <= 2 * d. So e falls short of x / d by at most 2, and e + p + p' is x / d. If d is
// 0, then m and e are 0, and p and p' are true.
#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <optional>
#include <set>

#include "encoder/sass/instruction.h"
#include "verify/cfg/kernel.h"

namespace doorbell::verify {

// Its instructions run one after the other, from the conversion of the divisor on.
struct WideDivision {
  struct Source {
    size_t instruction;
    sass::Operand operand;
  };
  struct Result {
    bool is_remainder;
    int word;
  };

  std::array<Source, 2> dividend;    // Where its low and its high word are read.
  std::map<size_t, Result> results;  // By the instruction that gives it.
  std::set<size_t> steps;            // The instructions that give only parts of the steps above.
};

bool StartsWideDivision(const sass::Instruction& instruction);
// The division that the instruction at `first` starts.
std::optional<WideDivision> FindWideDivision(const Kernel& kernel, size_t first);

}  // namespace doorbell::verify
