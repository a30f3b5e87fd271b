#pragma once

#include <cstdint>
#include <map>

#include "program/build/manifest.h"
#include "program/placement.h"

namespace doorbell::sim {

// Watches launches that the bytes leave unordered, and faults if one writes a byte that another
// touches.
class ConflictMonitor {
 public:
  void BeginLaunch(uint64_t launch);
  void Touch(Region bytes, bool writes);
  // What came before is now ordered with what follows.
  void Clear() { *this = {}; }
  bool empty() const { return !has_begun_; }

 private:
  struct Run {
    uint64_t first;
    uint64_t launch;  // One of those that touched it.
  };
  using Runs = std::map<uint64_t, Run>;  // Disjoint, by their ends.
  struct Touched {
    Runs read;
    Runs written;
  };

  static void Paint(Runs& runs, uint64_t first, uint64_t end, uint64_t launch);

  bool has_begun_ = false;
  uint64_t launch_ = 0;
  Touched own_;
  Touched others_;
};

}  // namespace doorbell::sim
