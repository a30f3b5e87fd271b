// What allocations held before a launch changed them, so that it can be run a second time.
#pragma once

#include <utility>
#include <vector>

#include "base/bytes.h"
#include "program/placement.h"

namespace doorbell::libcuda {

class Backup {
 public:
  // Call it before the region first changes.
  void Keep(Region region);
  // False if there was too much to keep.
  bool is_whole() const { return bytes_ <= kMostBytes; }

  // Exchanges what is kept with what the memory holds.
  void Swap();
  bool MatchesMemory() const;

 private:
  // Past this, copying could cost far more than a small launch does.
  static constexpr uint64_t kMostBytes = uint64_t{128} << 20;

  std::vector<std::pair<uint8_t*, Bytes>> kept_;
  uint64_t bytes_ = 0;
};

}  // namespace doorbell::libcuda
