// Follows stalls and scoreboards along the path that each lane of a warp takes. The simulator
// finishes every instruction at once, so a missing wait would not show in a result.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "encoder/sass/dependence.h"
#include "encoder/sass/flight.h"
#include "program/entry.h"
#include "sim/core/code.h"

namespace doorbell::sim {

// The instructions that a launch has issued, with what their timing depends on.
class Timings {
 public:
  struct Entry {
    sass::Timed timed;
    int64_t at;
  };

  Timings(const Code& code, int64_t entry) : code_(code), entry_(entry) {}

  const Entry& At(int64_t at);
  std::string Describe(int64_t at) const { return code_.Describe(at, entry_); }

 private:
  const Code& code_;
  int64_t entry_;
  std::unordered_map<int64_t, Entry> entries_;
};

class HazardDetector {
 public:
  void Reset() { pending_.clear(); }
  // `lanes` issue it, and its guard holds in `enabled`. Throws Fault.
  void Issue(Timings& timings, int64_t at, uint32_t lanes, uint32_t enabled);

 private:
  // An instruction that may not have finished, as seen by lanes that have since gone one way.
  struct Pending {
    const Timings::Entry* first;
    uint32_t lanes;
    sass::Flight flight;

    void Check(const Timings& timings, const sass::Timed& second) const;
  };

  std::vector<Pending> pending_;
};

}  // namespace doorbell::sim
