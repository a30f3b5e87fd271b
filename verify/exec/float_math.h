// Floats as numbers, rounded as an instruction asks. A double holds any f32 or f64.
#pragma once

#include <cstdint>

#include "base/int.h"
#include "encoder/sass/instruction.h"

namespace doorbell::verify {

struct Precision {
  bool is_double;
  sass::Rounding rounding = sass::kNearest;

  int digits() const { return is_double ? 53 : 24; }
  double ValueOf(Int bits) const;
  Int BitsOf(double value) const;
  bool IsSubnormal(double value) const;

  // A long double holds any 64-bit integer too.
  double Rounded(long double value) const;
  // a * b + c, rounded once.
  double Fused(double a, double b, double c) const;
  // The zero that leaves any product as it is when Fused adds it.
  double NeutralZero() const { return rounding == sass::kDown ? 0.0 : -0.0; }
};

double Whole(double value, sass::Rounding rounding);
// Of a whole number. It saturates at 2^100.
Int IntOf(double value);
long double LongDoubleOf(Int value);

}  // namespace doorbell::verify
