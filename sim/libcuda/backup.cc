#include "sim/libcuda/backup.h"

#include <algorithm>

#include "sim/libcuda/allocations.h"

namespace doorbell::libcuda {

void Backup::Keep(Region region) {
  bytes_ += region.bytes;
  if (!is_whole()) return kept_.clear();
  uint8_t* data = DeviceMemory().Find(region);
  kept_.emplace_back(data, Bytes(data, data + region.bytes));
}

void Backup::Swap() {
  for (auto& [data, copy] : kept_) std::swap_ranges(copy.begin(), copy.end(), data);
}

bool Backup::MatchesMemory() const {
  return std::ranges::all_of(kept_, [](const auto& kept) {
    return std::equal(kept.second.begin(), kept.second.end(), kept.first);
  });
}

}  // namespace doorbell::libcuda
