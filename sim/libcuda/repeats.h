// Spots a launch that could change nothing, as in the timing loop of a benchmark:
//
//   for (int i = 0; i < 300; ++i) product<<<g, b>>>(c, a, b);
//
// The first launch read only a and b, and wrote only c. Nothing has written any of the three since.
// The simulator is deterministic, so a second would store to c the very bytes that are there.
#pragma once

#include <cstdint>
#include <map>
#include <tuple>
#include <utility>
#include <vector>

#include "base/bytes.h"
#include "program/supervision/messages.h"
#include "program/target/target.h"
#include "sim/libcuda/allocations.h"
#include "sim/libcuda/execution.h"
#include "sim/libcuda/launch.h"

namespace doorbell::libcuda {

// What came of a launch.
struct LaunchEffect {
  Footprint footprint;
  Precision precision = Precision::kAllocations;
  uint64_t duration = 0;  // In warp instructions.
  supervision::Outcome outcome = supervision::Outcome::kRefuted;
};

class Repeats {
 public:
  // For a launch that has just run, and that read nothing which it wrote. `used` is all that it
  // depended on or changed, and the host must be unable to write any of it.
  void Keep(const KernelLaunch& launch, const std::vector<Allocation*>& used, LaunchEffect effect);
  // Null unless running it would change nothing.
  const LaunchEffect* Find(const KernelLaunch& launch, Precision precision) const;

 private:
  using Key = std::tuple<CUfunction, Dim3, Dim3, uint32_t, bool, Bytes>;
  struct Earlier {
    std::vector<std::pair<const Allocation*, uint64_t>> versions;
    LaunchEffect effect;
  };

  static Key KeyOf(const KernelLaunch& launch);

  std::map<Key, Earlier> earlier_;
};

}  // namespace doorbell::libcuda
