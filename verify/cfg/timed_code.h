#pragma once

#include <optional>
#include <vector>

#include "encoder/sass/dependence.h"
#include "encoder/sass/flight.h"
#include "encoder/sass/flow.h"
#include "program/target/target.h"

namespace doorbell::verify {

// The modelled instructions that a kernel's entry can reach, with what their timing depends on.
class TimedCode {
 public:
  TimedCode(const sass::Code& code, const std::vector<std::vector<int>>& successors,
            const Target& target);

  bool Has(int index) const { return timed_[index].has_value(); }
  const sass::Timed& operator[](int index) const { return *timed_[index]; }
  // Whether there are several ways to it. Every loop has such an instruction, so a search needs to
  // remember only these.
  bool IsJoin(int index) const { return ways_in_[index] > 1; }

  const std::vector<std::vector<int>>& successors;
  sass::CountLimits count_limits{};  // One more than the most that a DEPBAR leaves.

 private:
  std::vector<std::optional<sass::Timed>> timed_;
  std::vector<int> ways_in_;
};

}  // namespace doorbell::verify
