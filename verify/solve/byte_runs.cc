#include "verify/solve/byte_runs.h"

#include <algorithm>

namespace doorbell::verify {

void ByteRuns::Add(Interval bytes) {
  if (bytes.least > bytes.most) return;
  for (const Interval& run : Meeting({bytes.least - 1, bytes.most + 1})) {
    bytes = {std::min(bytes.least, run.least), std::max(bytes.most, run.most)};
    runs_.erase(run.least);
  }
  runs_[bytes.least] = bytes.most;
}

std::vector<Interval> ByteRuns::Meeting(const Interval& bytes) const {
  auto run = runs_.upper_bound(bytes.least);
  if (run != runs_.begin() && std::prev(run)->second >= bytes.least) --run;
  std::vector<Interval> met;
  for (; run != runs_.end() && run->first <= bytes.most; ++run) {
    met.push_back({run->first, run->second});
  }
  return met;
}

std::optional<Int> ByteRuns::FirstMissing(const Interval& bytes) const {
  const std::vector<Interval> around = Meeting({bytes.least, bytes.least});
  const Int first = around.empty() ? bytes.least : around[0].most + 1;
  return first <= bytes.most ? std::optional(first) : std::nullopt;
}

}  // namespace doorbell::verify
