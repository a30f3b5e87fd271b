// What a launch has done to one piece of memory. Threads may note accesses at once.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <vector>

#include "program/placement.h"
#include "sim/core/written.h"

namespace doorbell::sim {

class Touches {
 public:
  // Strong accesses, such as atomics, are told apart because two of them do not conflict.
  enum Kind : uint8_t { kRead, kWrite, kStrongRead, kStrongWrite };
  static constexpr size_t kKinds = 4;

  // Unless it `is_exact`, a touch of any byte counts for all of them.
  Touches(Region memory, bool is_exact) : memory_(memory) {
    for (size_t kind = 0; kind < kKinds && is_exact; ++kind) {
      bytes_.emplace_back().Cover(memory.bytes);
    }
  }

  // Called before the first write. Only for a launch that runs on one thread.
  std::function<void()> before_change;

  // For a caller that marks the bytes itself, by their offsets. Null if there is no need.
  Written* Begin(Kind kind);
  void Note(Kind kind, Region bytes);

  bool Has(Kind kind) const { return happened_[kind]; }
  bool has_writes() const { return Has(kWrite) || Has(kStrongWrite); }
  // Sorted, and apart from each other.
  std::vector<Region> RegionsOf(Kind kind) const;
  // Likewise, of both strong kinds together.
  std::vector<Region> StrongRegions() const;

 private:
  Region memory_;
  std::array<std::atomic<bool>, kKinds> happened_{};
  std::vector<Written> bytes_;  // By kind, if it is exact.
};

}  // namespace doorbell::sim
