// A value for each lane of a warp.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "program/target/target.h"

namespace doorbell::sim {

inline constexpr uint32_t kAllLanes = 0xffffffff;

using Register = std::array<uint32_t, kWarpSize>;

// An integer modulo 2^64 for each lane.
struct Lanes {
  std::array<uint64_t, kWarpSize> of;

  template <typename Function>
  static Lanes Each(Function function) {
    Lanes result;
    for (int lane = 0; lane < kWarpSize; ++lane) result.of[lane] = function(lane);
    return result;
  }
  int64_t SignedAt(int lane) const { return static_cast<int64_t>(of[lane]); }

  friend Lanes operator+(const Lanes& a, const Lanes& b) {
    return Each([&](int i) { return a.of[i] + b.of[i]; });
  }
  friend Lanes operator-(const Lanes& a, const Lanes& b) {
    return Each([&](int i) { return a.of[i] - b.of[i]; });
  }
  friend Lanes operator*(const Lanes& a, const Lanes& b) {
    return Each([&](int i) { return a.of[i] * b.of[i]; });
  }
};

template <typename Visit>
void ForEachLane(uint32_t lanes, Visit visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(std::countr_zero(lanes));
}

// The lanes, among `lanes`, for which `test` is true.
template <typename Test>
uint32_t LanesWhere(uint32_t lanes, Test test) {
  uint32_t found = 0;
  ForEachLane(lanes, [&](int lane) { found |= (test(lane) ? 1U : 0U) << lane; });
  return found;
}

constexpr bool HasLane(uint32_t lanes, int lane) { return (lanes >> lane & 1) != 0; }

}  // namespace doorbell::sim
