#include "verify/plan/buffer_uses.h"

#include <algorithm>
#include <span>

#include "verify/plan/cursor.h"
#include "verify/solve/byte_runs.h"

namespace doorbell::verify {

std::map<size_t, Gap> WalkForGaps(const std::vector<Instance>& instances,
                                  const std::vector<Use>& reads, const std::vector<Use>& writes) {
  std::map<size_t, Gap> gaps;
  ByteRuns written;
  for (Cursor cursor(instances);; cursor.Advance()) {
    const auto here = [&](const std::vector<Use>& uses) {
      const auto [first, last] =
          std::equal_range(uses.begin(), uses.end(), Use{cursor.ordinal()},
                           [](const Use& a, const Use& b) { return a.ordinal < b.ordinal; });
      return std::span(first, last);
    };
    const auto slice = [&](const Use& use) {
      const Int first = use.offset.Evaluate(cursor.iteration());
      return Interval{first, first + use.bytes.Evaluate(cursor.iteration()) - 1};
    };
    for (const Use& read : here(reads)) {
      if (const auto byte = written.FirstMissing(slice(read))) {
        gaps.try_emplace(&read - reads.data(), Gap{cursor.iteration(), *byte});
      }
    }
    if (cursor.done()) return gaps;
    for (const Use& write : here(writes)) {
      if (write.is_sure) written.Add(slice(write));
    }
  }
}

}  // namespace doorbell::verify
