#include "verify/plan/cursor.h"

#include "program/grid.h"
#include "verify/solve/cases.h"

namespace doorbell::verify {

bool Cursor::IsLeftOut() const {
  return !IsSentAt(instance().grid, iteration_) && !GridDependsOnRun(instance().grid);
}

void Cursor::Advance() {
  const Instance& current = instance();
  for (size_t depth = current.repeats.size();
       depth-- > 0 && current.repeats[depth].last == ordinal_;) {
    Int& counter = iteration_[current.counters()[depth]];
    counter = (counter + 1) % current.repeats[depth].count;
    if (counter == 0) continue;
    ordinal_ = current.repeats[depth].first;
    return;
  }
  ++ordinal_;
}

Int CountLaunches(const std::vector<Instance>& instances) {
  Int total = 0;
  for (const Instance& instance : instances) total += CountCases(instance.counters());
  return total;
}

}  // namespace doorbell::verify
