// Follows stalls and scoreboards along the path that each lane of a warp takes. The simulator
// finishes every instruction at once, so a missing wait would not show in a result.
#pragma once

#include <bitset>
#include <optional>
#include <unordered_map>
#include <vector>

#include "encoder/sass/dependence.h"
#include "sim/code.h"

namespace doorbell::sim {

// The instructions that a launch has issued, with what their timing depends on.
class Timings {
 public:
  // A bit for each register, uniform register and predicate.
  using Registers = std::bitset<384>;
  struct Entry {
    sass::Timed timed;
    int64_t at;
    Registers reads;
    Registers writes;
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
  void Reset() { flights_.clear(); }
  // `lanes` issue it, and its guard holds in `enabled`. Throws Fault.
  void Issue(Timings& timings, int64_t at, uint32_t lanes, uint32_t enabled);

 private:
  // An instruction that may not have finished, as seen by lanes that have since gone one way.
  struct Flight {
    const Timings::Entry* first;
    uint32_t lanes;
    sass::Wait reached;
    int cycles = 0;
    // Scoreboards whose reaching zero shows that it has read its sources, or that it is done.
    int shows_read = 0;
    int shows_done = 0;
    int too_young = 0;  // Those that do not count it yet.
    int followers = 0;  // Later instructions in its queue that raised its write scoreboard.

    void Await(int64_t scoreboards);
    void Raise(const sass::Instruction& by, sass::Wait on_read, sass::Wait on_write);
    void Check(const Timings& timings, const Timings::Entry& second) const;
    void Pass(const sass::Timed& second, bool is_enabled);
    bool HasLanded() const;
  };

  std::vector<Flight> flights_;
};

}  // namespace doorbell::sim
