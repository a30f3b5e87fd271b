#include "base/int.h"

#include <utility>

namespace doorbell {

Int Int::Pow2(int exponent) {
  if (exponent < 0 || exponent > kMaxExponent) ThrowOverflow();
  Int power;
  power.value_ = static_cast<__int128>(1) << exponent;
  return power;
}

std::string Int::ToString() const { return fmt::format("{}", value_); }

Int operator/(Int a, Int b) {
  if (b == 0) throw Error("division by zero", "VALUE");
  const bool rounded_up = a.value_ % b.value_ != 0 && (a < 0) != (b < 0);
  a.value_ = a.value_ / b.value_ - (rounded_up ? 1 : 0);
  return a;
}

Int operator%(Int a, Int b) {
  if (b == 0) throw Error("division by zero", "VALUE");
  a.value_ %= b.value_;
  return a != 0 && (a < 0) != (b < 0) ? a + b : a;
}

void Int::ThrowOverflow() { throw LimitError("an integer can reach 2^127, which is the limit"); }

void Int::ThrowTooWide(int bits) const {
  throw LimitError(fmt::format("{} does not fit in {} bits", *this, bits));
}

Int Gcd(Int a, Int b) {
  while (b != 0) a = std::exchange(b, a % b);
  return Abs(a);
}

Int WrapSigned(Int value, int bits) {
  const Int modulus = Int::Pow2(bits);
  const Int wrapped = value % modulus;
  return wrapped * 2 >= modulus ? wrapped - modulus : wrapped;
}

}  // namespace doorbell
