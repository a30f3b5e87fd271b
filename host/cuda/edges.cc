#include "host/cuda/edges.h"

#include <algorithm>
#include <bitset>
#include <utility>

#include "program/build/launch_list.h"
#include "program/build/reach.h"
#include "program/placement.h"

namespace doorbell::cuda {
namespace {

struct LaunchBytes {
  bool is_unbounded;
  size_t phase_start;  // The last launch that a barrier precedes. It may be this one.
  std::vector<std::pair<Region, bool>> regions;  // With whether it may be written.
};

bool MayConflict(const LaunchBytes& a, const LaunchBytes& b) {
  for (const auto& [one, writes_one] : a.regions) {
    for (const auto& [other, writes_other] : b.regions) {
      if ((writes_one || writes_other) && one.Overlaps(other)) return true;
    }
  }
  return a.is_unbounded || b.is_unbounded;
}

void ForEachLaunch(const Build& build, size_t entry,
                   const std::function<void(const ListCursor&)>& visit) {
  const std::vector<ListedLaunch>& list = build.launches;
  for (ListCursor cursor(list); !cursor.done();) {
    if (build.manifest.sites[list[cursor.ordinal()].site].entry != entry) {
      cursor.Skip();
      continue;
    }
    visit(cursor);
    cursor.Advance();
  }
}

LaunchGraph GraphOfBarriers(const Build& build, size_t entry) {
  LaunchGraph graph{{{}}};
  std::vector<uint32_t> phase;
  ForEachLaunch(build, entry, [&](const ListCursor& cursor) {
    if (cursor.after_barrier() && !phase.empty()) graph.groups.push_back(std::exchange(phase, {}));
    phase.push_back(graph.awaited_group.size());
    graph.awaited_group.push_back(graph.groups.size() - 1);
  });
  return graph;
}

LaunchGraph GraphOfConflicts(const Build& build, size_t entry) {
  std::map<size_t, Reach> reaches;  // By ordinal.
  LaunchGraph graph;
  std::map<std::vector<uint32_t>, uint32_t> numbers;
  std::vector<LaunchBytes> launches;
  std::vector<std::bitset<kFineGraphLimit>> ancestors;
  ForEachLaunch(build, entry, [&](const ListCursor& cursor) {
    Reach& reach = reaches[cursor.ordinal()];
    if (cursor.barrier_bit() == 0) reach = ReachOf(build, build.launches[cursor.ordinal()]);
    const bool starts = cursor.after_barrier() || launches.empty();
    LaunchBytes own{reach.is_unbounded, starts ? launches.size() : launches.back().phase_start};
    for (const ReachedBytes& part : reach.parts) {
      own.regions.emplace_back(part.At(cursor.counters()), part.may_write());
    }
    std::bitset<kFineGraphLimit> after;
    std::vector<uint32_t> awaited;
    // Skip the launches since the last launch barrier. The encoder found them independent, even
    // where their regions overlap and only params keep them apart.
    for (size_t earlier = own.phase_start; earlier-- > 0;) {
      if (after[earlier] || !MayConflict(launches[earlier], own)) continue;
      awaited.push_back(earlier);
      (after |= ancestors[earlier]).set(earlier);
    }
    const auto [number, is_new] = numbers.try_emplace(awaited, graph.groups.size());
    if (is_new) graph.groups.push_back(std::move(awaited));
    graph.awaited_group.push_back(number->second);
    launches.push_back(std::move(own));
    ancestors.push_back(after);
  });
  return graph;
}

}  // namespace

LaunchGraph FindEdges(const Build& build, size_t entry) {
  return CountLaunches(build, entry) <= kFineGraphLimit ? GraphOfConflicts(build, entry)
                                                        : GraphOfBarriers(build, entry);
}

}  // namespace doorbell::cuda
