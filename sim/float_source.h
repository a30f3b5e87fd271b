#pragma once

#include "base/floats.h"
#include "sim/registers.h"
#include "sim/rounding.h"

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
    for (uint64_t& bits : bits_.of) {
      bits =
          ((is_high_word ? bits << 32 : bits >> 16 * half) & kept) ^ (operand.negated ? sign : 0);
    }
  }

  uint64_t BitsAt(int lane) const { return bits_.of[lane]; }
  double operator[](int lane) const { return ValueOf(bits_.of[lane], type_, flushes_); }

 private:
  Lanes bits_;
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
