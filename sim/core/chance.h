// The choices of a run that has an order seed. They are the same on every machine.
#pragma once

#include <cstdint>
#include <numeric>
#include <random>
#include <utility>
#include <vector>

#include "program/target/target.h"

namespace doorbell::sim {

class Chance {
 public:
  // Each block has its own choices, so they do not depend on which host thread runs it.
  Chance(uint32_t seed, const Dim3& block) {
    std::seed_seq seeds{seed, block[0], block[1], block[2]};
    engine_.seed(seeds);
  }

  // In 0..count, without `count`. The standard's distributions differ between libraries.
  uint32_t Below(uint32_t count) { return engine_() % count; }
  bool OneIn(uint32_t count) { return Below(count) == 0; }
  // From 1 to 1,024, and as often under 32 as over it.
  uint32_t Length() { return 1 + Below(2U << Below(10)); }

  // The numbers below `count`, in any order.
  std::vector<int> Permutation(int count) {
    std::vector<int> numbers(count);
    std::iota(numbers.begin(), numbers.end(), 0);
    for (int i = count - 1; i > 0; --i) std::swap(numbers[i], numbers[Below(i + 1)]);
    return numbers;
  }

 private:
  std::minstd_rand engine_;
};

}  // namespace doorbell::sim
