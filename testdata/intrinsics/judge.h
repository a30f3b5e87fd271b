// Compares each thread's results with the host's.
#pragma once

#include <array>
#include <cstdio>
#include <numeric>
#include <set>
#include <string>
#include <vector>

#include "meanings.h"

// A result may be so many ulps from the correctly rounded value, or so far from the exact one.
struct Near {
  Real value;
  Real ulps;
  Real distance = 0;
};

// What became of each thread. runner.py repeats these.
enum Outcome : uint8_t { kNotJudged, kRight, kRightNan, kWrong };

template <typename T>
std::string Hex(const T& value) {
  std::string text(2 * sizeof value, '0');
  for (size_t i = 0; i < sizeof value; ++i) {
    const int byte = reinterpret_cast<const uint8_t*>(&value)[sizeof value - 1 - i];
    text[2 * i] = "0123456789abcdef"[byte / 16];
    text[2 * i + 1] = "0123456789abcdef"[byte % 16];
  }
  return "0x" + text;
}

// Whether any float in it is a NaN.
template <typename T>
bool HasNan(const T& value) {
  if constexpr (kIsHalf<T> || std::is_floating_point_v<T>) return std::isnan(Exact(value));
  if constexpr (requires { value.w; }) {
    if (HasNan(value.z) || HasNan(value.w)) return true;
  }
  if constexpr (requires { value.y; }) return HasNan(value.x) || HasNan(value.y);
  return false;
}

// Its bits, but that all NaNs are alike: arithmetic may give any.
template <typename T>
std::string Canonical(const T& value) {
  if constexpr (requires { value.w; }) {
    return Canonical(value.w) + Canonical(value.z) + Canonical(value.y) + Canonical(value.x);
  } else if constexpr (requires { value.y; }) {
    return Canonical(value.y) + Canonical(value.x);
  } else {
    return HasNan(value) ? "NaN" : Hex(value);
  }
}

// Neighbouring floats have neighbouring ranks.
template <typename T>
Real Rank(T value) {
  const Real size = Field(BitsOf(value), 0, 8 * sizeof value - 1);
  return std::signbit(Exact(value)) ? -size : size;
}

struct Judge : Thread {
  Outcome* outcomes;
  char* complaint;  // About the first wrong result; 256 bytes.

  template <typename T>
  void Expect(int row, const std::type_identity_t<T>& expected, int part = 0) const {
    const T& result = Result<T>(row, part);
    Record(row, Canonical(result), Canonical(expected), HasNan(result));
  }

  template <typename T>
  void Expect(int row, const Near& near, int part = 0) const {
    const T result = Result<T>(row, part);
    const T rounded = ToFloat<T>(near.value);
    const bool is_near = !HasNan(result) && !HasNan(rounded) &&
                         (fabsl(Rank(result) - Rank(rounded)) <= near.ulps ||
                          fabsl(Exact(result) - near.value) <= near.distance);
    Expect<T>(row, is_near ? result : rounded, part);
  }

  // For a value that is only moved, so that even a NaN must keep its bits.
  template <typename T>
  void ExpectBits(int row, const T& expected) const {
    Record(row, Hex(Result<T>(row)), Hex(expected), false);
  }

  // Every thread of the block applied `after` to one cell, in some order. Row 0 has what each found
  // there, and row 1 what was left. So each value that was put in must have come out once.
  template <typename T, typename After>
  void ExpectChain(After after) const {
    const Thread first = Other(index - index % kBlock);
    std::multiset<std::string> put = {Canonical(first.Argument<T>(0))};
    std::multiset<std::string> found = {Canonical(first.Result<T>(1))};
    if (index != first.index) return;
    for (Thread one = first; one.index < first.index + kBlock; ++one.index) {
      put.insert(Canonical<T>(after(one.Result<T>(0), one.Argument<T>(1), one.Argument<T>(2))));
      found.insert(Canonical(one.Result<T>(0)));
    }
    for (auto x = found.begin(), y = put.begin(); x != found.end(); ++x, ++y) {
      Record(0, *x, *y, false);
    }
  }

  // An argument of another lane of this warp.
  template <typename T>
  T OfLane(int lane, int row = 0) const {
    return Other(index - index % 32 + lane).Argument<T>(row);
  }

  // The lanes whose argument passes the test.
  template <typename T, typename Test>
  uint32_t LanesWhere(int row, Test test) const {
    return Sum(32, [&](int lane) { return uint32_t{test(OfLane<T>(lane, row))} << lane; });
  }

  // Combines the first arguments of these lanes.
  template <typename T, typename Combine>
  T Fold(uint32_t lanes, Combine combine) const {
    const T lowest = OfLane<T>(std::countr_zero(lanes));
    const uint32_t others = lanes & (lanes - 1);
    return others == 0 ? lowest : combine(lowest, Fold<T>(others, combine));
  }

 private:
  void Record(int row, const std::string& result, const std::string& expected, bool is_nan) const {
    const Outcome outcome = result != expected ? kWrong : is_nan ? kRightNan : kRight;
    outcomes[index] = std::max(outcomes[index], outcome);
    if (outcome != kWrong || complaint[0] != 0) return;
    std::snprintf(complaint, 256, "result %d is %s, not %s", row, result.c_str(), expected.c_str());
  }
};
