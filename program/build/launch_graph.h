#pragma once

#include <cstdint>
#include <vector>

namespace doorbell {

// An entry of more launches gets a graph that says only what its barriers do.
inline constexpr uint64_t kFineGraphLimit = 4096;

// What each launch of an entry waits for. Launches count from the entry's first, sent or not.
struct LaunchGraph {
  std::vector<std::vector<uint32_t>> groups;  // Each is held once, however many wait for it.
  std::vector<uint32_t> awaited_group;        // By launch. It holds only earlier ones.
};

}  // namespace doorbell
