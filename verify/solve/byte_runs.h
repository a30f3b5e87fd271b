#pragma once

#include <map>
#include <optional>
#include <vector>

#include "base/int.h"

namespace doorbell::verify {

// A set of bytes, as runs that neither overlap nor touch.
class ByteRuns {
 public:
  void Add(Interval bytes);
  std::vector<Interval> Meeting(const Interval& bytes) const;
  std::optional<Int> FirstMissing(const Interval& bytes) const;

 private:
  std::map<Int, Int> runs_;  // From least to most.
};

}  // namespace doorbell::verify
