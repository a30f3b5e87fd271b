// Floats as bits, rounded as a GPU rounds them.
#pragma once

#include <cstdint>

#include "base/element_type.h"

namespace doorbell::sim {

// From a sass::FloatType.
ElementType TypeOf(uint8_t float_type);

double ValueOf(uint64_t bits, ElementType type, bool flushes = false);

// `rounding` is a sass::Rounding. With `flushes`, a subnormal result becomes zero.
uint64_t Rounded(double value, ElementType type, uint8_t rounding = 0, bool flushes = false);

// a + b, rounded to odd: it rounds to any narrower type as the exact sum would.
double StickySum(double a, double b, uint8_t rounding = 0);
// The same for an integer.
double StickyValue(__int128 value);

// a * b + c in f64, rounded once.
double DirectedFma(double a, double b, double c, uint8_t rounding);

}  // namespace doorbell::sim
