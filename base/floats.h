#pragma once

#include <cstdint>

#include "base/element_type.h"

namespace doorbell {

struct FloatFormat {
  int exponent_bits;
  int fraction_bits;

  int bias() const { return (1 << (exponent_bits - 1)) - 1; }
  uint64_t sign() const { return uint64_t{1} << (exponent_bits + fraction_bits); }
  uint64_t infinity() const { return sign() - (uint64_t{1} << fraction_bits); }
};

FloatFormat FormatOf(ElementType type);

// Rounds to nearest, ties to even. Any NaN becomes NVIDIA's canonical one: all ones but the sign.
uint64_t EncodeFloat(double value, ElementType type);
double DecodeFloat(uint64_t bits, ElementType type);

}  // namespace doorbell
