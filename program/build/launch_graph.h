#pragma once

#include <cstdint>
#include <vector>

namespace doorbell {

// Up to this many launches, an entry's graph orders only those that conflict. A larger entry is
// ordered by its barriers alone.
inline constexpr uint64_t kFineGraphLimit = 4096;

// What each launch of an entry waits for. Launches count from the entry's first, sent or not. If
// launches 2 and 3 both wait for 0 and 1, groups is {{}, {0, 1}} and awaited_group is {0, 0, 1, 1}.
struct LaunchGraph {
  std::vector<std::vector<uint32_t>> groups;  // Sets of launches that others wait for.
  std::vector<uint32_t> awaited_group;        // By launch. A group has only earlier launches.
};

}  // namespace doorbell
