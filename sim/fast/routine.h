// A kernel, decoded once into steps.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "encoder/sass/instruction.h"
#include "encoder/submit/qmd.h"
#include "sim/core/code.h"
#include "sim/core/options.h"
#include "sim/exec/places.h"
#include "sim/exec/registers.h"
#include "sim/fast/step.h"

namespace doorbell::sim {

// Those that this CPU can run, from the slowest to the fastest.
std::vector<Simd> AvailableSimds();

class Routine {
 public:
  // The slots must outlive it.
  Routine(std::span<const Code::Slot> slots, Simd simd);

  // False if some instruction would fault for want of a register or a constant.
  bool Fits(const submit::Qmd& qmd, const submit::Banks& banks) const;
  // Gives the block the rows that the steps expect of it.
  void FillRows(BlockView& block) const;

  std::span<const Step> steps() const { return steps_; }
  // The registers that a warp may read before it writes them.
  std::span<const RowOffset> undefined() const { return undefined_; }
  bool has_global_atomics() const { return has_global_atomics_; }

 private:
  Step Decode(const sass::Instruction& instruction, Simd simd);
  RowOffset Source(const sass::Operand& operand, int words, bool is_high_word = false);
  void FindUndefined(std::span<const Code::Slot> slots);

  std::vector<Step> steps_;
  std::vector<RowOffset> undefined_;
  // A word of an immediate or a constant for each of the block's further rows, from the top down.
  std::vector<sass::Operand> scalars_;
  std::map<std::tuple<sass::Operand::Kind, int, int64_t, int, bool>, RowOffset> scalar_places_;
  uint32_t registers_needed_ = 0;
  bool has_global_atomics_ = false;
};

// A build's kernels, each decoded when it is first launched.
class Routines {
 public:
  Routines(const Code& code, std::optional<Simd> simd)
      : code_(code), simd_(simd.value_or(AvailableSimds().back())) {}

  // Null if no kernel starts there.
  const Routine* At(uint64_t address);

 private:
  const Code& code_;
  Simd simd_;
  std::map<uint64_t, Routine> routines_;
};

}  // namespace doorbell::sim
