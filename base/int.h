#pragma once

#include <compare>
#include <concepts>
#include <cstdint>
#include <limits>
#include <string>

#include "base/diagnostic.h"

namespace doorbell {

// An exact integer below 2^127 in magnitude. Arithmetic past that throws LimitError.
class Int {
 public:
  constexpr Int() = default;
  template <std::integral T>
  constexpr Int(T value) : value_(value) {}  // NOLINT(google-explicit-constructor)

  static constexpr int kMaxExponent = 126;
  static Int Pow2(int exponent);

  template <std::integral T>
  bool Fits() const {
    return value_ >= std::numeric_limits<T>::min() && value_ <= std::numeric_limits<T>::max();
  }
  template <std::integral T>
  T As() const {
    if (!Fits<T>()) ThrowTooWide(std::numeric_limits<T>::digits);
    return static_cast<T>(value_);
  }
  // The value modulo 2^64.
  uint64_t LowBits() const { return static_cast<uint64_t>(value_); }
  double ToDouble() const { return static_cast<double>(value_); }
  std::string ToString() const;

  friend bool operator==(Int, Int) = default;
  friend auto operator<=>(Int, Int) = default;

  friend Int operator+(Int a, Int b) {
    return a.Checked(__builtin_add_overflow(a.value_, b.value_, &a.value_));
  }
  friend Int operator*(Int a, Int b) {
    return a.Checked(__builtin_mul_overflow(a.value_, b.value_, &a.value_));
  }
  friend Int operator-(Int a) {
    a.value_ = -a.value_;
    return a;
  }
  friend Int operator-(Int a, Int b) { return a + -b; }
  // Division rounds down, so a remainder has the sign of the divisor: -7 / 2 is -4, and -7 % 2 is
  // 1.
  friend Int operator/(Int a, Int b);
  friend Int operator%(Int a, Int b);
  Int& operator+=(Int other) { return *this = *this + other; }
  Int& operator*=(Int other) { return *this = *this * other; }

 private:
  // -2^127 is refused too, so that negation is always safe.
  Int Checked(bool overflowed) const {
    if (overflowed || value_ == static_cast<__int128>(1) << 127) ThrowOverflow();
    return *this;
  }
  [[noreturn]] static void ThrowOverflow();
  [[noreturn]] void ThrowTooWide(int bits) const;

  __int128 value_ = 0;
};

inline Int Abs(Int a) { return a < 0 ? -a : a; }
inline Int CeilDiv(Int a, Int b) { return -(-a / b); }
Int Gcd(Int a, Int b);
// The number in [-2^(bits-1), 2^(bits-1)) that equals `value` modulo 2^bits.
Int WrapSigned(Int value, int bits);

// Both ends are included.
struct Interval {
  Int least;
  Int most;

  bool Contains(Int value) const { return least <= value && value <= most; }
  bool Meets(const Interval& other) const { return least <= other.most && other.least <= most; }
  friend bool operator==(const Interval&, const Interval&) = default;
};

}  // namespace doorbell

template <>
struct fmt::formatter<doorbell::Int> {
  constexpr auto parse(format_parse_context& context) { return context.begin(); }
  auto format(doorbell::Int value, format_context& context) const {
    // fmt::format_to would not link under clang, which mangles a name in Debian's fmt unlike GCC.
    auto out = context.out();
    for (const char digit : value.ToString()) *out++ = digit;
    return out;
  }
};
