#include "verify/plan/buffer_uses.h"

#include <algorithm>
#include <span>

#include "verify/ledger/proof.h"
#include "verify/plan/cursor.h"
#include "verify/solve/byte_runs.h"

namespace doorbell::verify {
namespace {

size_t SharedDepth(const Instance& launch, const PlanMoment& moment) {
  return std::ranges::mismatch(launch.repeats, moment.repeats).in1 - launch.repeats.begin();
}

}  // namespace

Expr IsEarlier(const Instance& launch, size_t ordinal, const Substitution& iteration,
               const PlanMoment& moment) {
  std::vector<Expr> shared;
  for (size_t depth = 0; depth < SharedDepth(launch, moment); ++depth) {
    shared.push_back(iteration.at(launch.counters()[depth]));
  }
  return ComesBefore(shared, moment.iteration, ordinal < moment.ordinal);
}

std::vector<Substitution> TiesTo(const Instance& writer, const PlanMoment& moment) {
  std::vector<Substitution> ties = {{}};
  Substitution same;
  for (size_t depth = 0; depth < SharedDepth(writer, moment); ++depth) {
    const Variable& counter = writer.counters()[depth];
    same[counter] = moment.iteration[depth];
    ties.push_back(same);
    ties.emplace_back(same)[counter] = moment.iteration[depth] - 1;
  }
  return ties;
}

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
