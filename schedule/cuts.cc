#include "schedule/cuts.h"

#include <utility>

namespace doorbell::schedule {

std::vector<Cut> PeeledCuts(const std::vector<Int>& periods, Int trips) {
  std::vector<Cut> cuts;
  for (const Int period : periods) {
    for (const auto& [head, tail] : {std::pair{0, 0}, {1, 0}, {0, 1}, {1, 1}}) {
      const Int count = (trips - head - tail) / period;
      if (count < 2) continue;
      Cut cut = {{1, head}, {count, period}, {1, trips - head - count * period}};
      std::erase_if(cut, [](const Segment& segment) { return segment.period == 0; });
      cuts.push_back(cut);
    }
  }
  return cuts;
}

std::vector<Cut> SplitCuts(const std::vector<Int>& periods, Int trips, std::vector<Int> turns) {
  if (turns.empty()) return {};
  turns.push_back(trips);
  std::vector<Cut> cuts;
  for (const Int period : periods) {
    Cut cut;
    Int begin = 0;
    for (const Int end : turns) {
      const Int length = end - std::exchange(begin, end);
      if (length >= period) cut.push_back({length / period, period});
      if (length % period != 0) cut.push_back({1, length % period});
    }
    if (CopiesIn(cut) < trips) cuts.push_back(std::move(cut));
  }
  return cuts;
}

Int CopiesIn(const Cut& cut) {
  Int copies = 0;
  for (const Segment& segment : cut) copies += segment.period;
  return copies;
}

}  // namespace doorbell::schedule
