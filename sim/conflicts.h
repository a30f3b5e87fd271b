#pragma once

#include <cstdint>
#include <unordered_map>

#include "program/manifest.h"

namespace doorbell::sim {

// Watches launches that the bytes leave unordered, and faults if one writes a byte that another
// touches.
class ConflictMonitor {
 public:
  void BeginLaunch(uint64_t launch) { launch_ = launch; }
  void Touch(Region bytes, bool writes);
  // What came before is now ordered with what follows.
  void Clear() { touched_ = {}; }
  bool empty() const { return touched_.empty(); }

 private:
  struct Use {
    uint64_t first_launch;
    bool written = false;
  };

  uint64_t launch_ = 0;
  std::unordered_map<uint64_t, Use> touched_;
};

}  // namespace doorbell::sim
