#include "sim/monitor/hazards.h"

#include "sim/core/fault.h"

namespace doorbell::sim {

const Timings::Entry& Timings::At(int64_t at) {
  if (const auto found = entries_.find(at); found != entries_.end()) return found->second;
  Entry entry{{*code_.slots[at].instruction, *code_.build.manifest.target}, at};
  return entries_.emplace(at, std::move(entry)).first->second;
}

void HazardDetector::Issue(Timings& timings, int64_t at, uint32_t lanes, uint32_t enabled) {
  const Timings::Entry& now = timings.At(at);
  for (size_t i = 0, count = pending_.size(); i < count; ++i) {
    if ((pending_[i].lanes & lanes) == 0) continue;
    if (const uint32_t elsewhere = pending_[i].lanes & ~lanes; elsewhere != 0) {
      pending_.push_back(pending_[i]);
      pending_.back().lanes = elsewhere;
      pending_[i].lanes &= lanes;
    }
    Pending& pending = pending_[i];
    pending.flight.AwaitScoreboardsOf(now.timed);
    if ((pending.lanes & enabled) != 0) pending.Check(timings, now.timed);
    pending.flight.Pass(now.timed, enabled != 0);
    // Whatever covers the later trip of a loop covers the earlier.
    if (pending.first == &now) pending.lanes &= ~enabled;
  }
  pending_.push_back({&now, enabled, sass::Flight(now.timed)});
  std::erase_if(pending_, [](const Pending& p) { return p.lanes == 0 || p.flight.HasLanded(); });
}

void HazardDetector::Pending::Check(const Timings& timings, const sass::Timed& second) const {
  if (const std::optional<int> needed = flight.MissedDistance(second)) {
    throw Fault(FaultKind::kControl,
                fmt::format("it issues {} cycles after {}, but needs {} (control)", flight.cycles(),
                            timings.Describe(first->at), *needed));
  }
  if (flight.MissesWait(second)) {
    throw Fault(FaultKind::kControl,
                fmt::format("it does not wait for {} (control)", timings.Describe(first->at)));
  }
}

}  // namespace doorbell::sim
