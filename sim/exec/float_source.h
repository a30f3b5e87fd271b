// Reads an instruction's float operands.
#pragma once

#include "base/element_type.h"
#include "base/floats.h"
#include "encoder/sass/instruction.h"
#include "program/target/target.h"
#include "sim/core/lanes.h"
#include "sim/exec/registers.h"
#include "sim/numerics/rounding.h"

namespace doorbell::sim {

// A float operand, with its absolute value and negation applied.
class FloatSource {
 public:
  // `half` picks from a word that holds two.
  FloatSource(const WarpRegisters& registers, const sass::Operand& operand, ElementType type,
              bool flushes = false, int half = 0)
      : type_(type), flushes_(flushes) {
    const bool is_wide = type == ElementType::kF64;
    // An f64 immediate is its high word.
    const bool is_high_word = is_wide && operand.kind == sass::Operand::Kind::kImmediate;
    bits_ = registers.GetWide(operand, is_wide && !is_high_word ? 2 : 1);
    const uint64_t sign = FormatOf(type).sign();
    const uint64_t kept = (sign - 1) | (operand.absolute ? 0 : sign);
    for (int lane = 0; lane < kWarpSize; ++lane) {
      const uint64_t bits = is_high_word ? bits_.of[lane] << 32 : bits_.of[lane] >> 16 * half;
      were_negative_ |= ((bits & sign) != 0 ? 1U : 0U) << lane;
      bits_.of[lane] = (bits & kept) ^ (operand.negated ? sign : 0);
    }
  }

  uint64_t BitsAt(int lane) const { return bits_.of[lane]; }
  // The sign before the absolute value was taken.
  bool WasNegative(int lane) const { return HasLane(were_negative_, lane); }
  double operator[](int lane) const { return ValueOf(bits_.of[lane], type_, flushes_); }

 private:
  Lanes bits_;
  uint32_t were_negative_ = 0;
  ElementType type_;
  bool flushes_;
};

// A result for each enabled lane.
template <typename Function>
Lanes EachEnabled(const WarpRegisters& registers, Function function) {
  Lanes result{};
  ForEachLane(registers.enabled(), [&](int lane) { result.of[lane] = function(lane); });
  return result;
}

}  // namespace doorbell::sim
