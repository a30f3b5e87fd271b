#include "sim/monitor/conflicts.h"

#include <algorithm>
#include <utility>

#include "sim/core/fault.h"

namespace doorbell::sim {

void ConflictMonitor::BeginLaunch(uint64_t launch) {
  for (Runs Touched::*kind : {&Touched::read, &Touched::written}) {
    for (const auto& [end, run] : std::exchange(own_.*kind, {})) {
      Paint(others_.*kind, run.first, end, run.launch);
    }
  }
  has_begun_ = true;
  launch_ = launch;
}

void ConflictMonitor::Touch(Region bytes, bool writes) {
  if (bytes.bytes == 0) return;
  const auto expect_clear_of = [&](const Runs& runs) {
    const auto run = runs.upper_bound(bytes.base);
    if (run == runs.end() || run->second.first >= bytes.end()) return;
    throw Fault(FaultKind::kBadSubmission,
                fmt::format("it conflicts at {:#x} with launch {}, and no wait and cache "
                            "invalidation lie between them",
                            std::max(bytes.base, run->second.first), run->second.launch));
  };
  expect_clear_of(others_.written);
  if (writes) expect_clear_of(others_.read);
  Paint(writes ? own_.written : own_.read, bytes.base, bytes.end(), launch_);
}

// Joins the launch's own runs, and cuts those of others short.
void ConflictMonitor::Paint(Runs& runs, uint64_t first, uint64_t end, uint64_t launch) {
  auto next = runs.lower_bound(first);
  while (next != runs.end() && next->second.first <= end) {
    const auto [old_end, old] = *next;
    if (old.launch == launch) {
      if (old.first <= first && end <= old_end) return;
      first = std::min(first, old.first);
      end = std::max(end, old_end);
      next = runs.erase(next);
      continue;
    }
    if (old_end > end) {
      next->second.first = end;
    } else {
      next = runs.erase(next);
    }
    if (old.first < first) runs.emplace_hint(next, first, old);
    if (old_end > end) break;
  }
  runs.emplace_hint(next, end, Run{first, launch});
}

}  // namespace doorbell::sim
