#include "sim/machine/seeded_order.h"

#include <algorithm>
#include <vector>

#include "encoder/sass/meeting.h"

namespace doorbell::sim {
namespace {

using Group = LaneGroups::Group;
using Waits = LaneGroups::Waits;
using sass::Op;

// Instructions after which a claim on a uniform register lapses, in case its group is spinning
// until another does something.
constexpr uint64_t kLongestClaim = 1 << 12;

bool SeesItsGroup(const sass::Instruction& in) {
  return in.op == Op::kVote || in.op == Op::kMatch || in.op == Op::kRedux ||
         sass::TestsConvergence(in);
}

}  // namespace

std::optional<Group> SeededOrder::Take(LaneGroups& groups) {
  const auto can_run = [](const Group& group) { return group.waits == Waits::kNothing; };
  if (std::ranges::none_of(groups.all(), can_run)) return std::nullopt;
  Group taken = Choose(groups);
  const auto may_join = [&](const Group& other) {
    return can_run(other) && other.at == taken.at && other.lanes != taken.lanes && MayMerge(other);
  };
  const auto other = std::ranges::find_if(groups.all(), may_join);
  if (other != groups.all().end() && MayMerge(taken) && chance_->OneIn(2)) {
    taken.lanes |= other->lanes;
  }
  groups.TakeLanes(taken.lanes);
  running_ = taken.lanes;
  return taken;
}

Group SeededOrder::Choose(const LaneGroups& groups) {
  std::vector<Group> ready;
  uint64_t latest_claim = 0;
  for (const Group& group : groups.all()) {
    if (group.waits != Waits::kNothing) continue;
    const uint64_t claim = groups.all().size() > 1 ? ClaimOf(group) : 0;
    if (claim > latest_claim) ready.clear();
    latest_claim = std::max(latest_claim, claim);
    if (claim == latest_claim) ready.push_back(group);
  }
  const auto last = std::ranges::find(ready, running_, &Group::lanes);
  if (last != ready.end() && time_ < turn_end_) return *last;
  turn_end_ = time_ + chance_->Length();
  return ready[chance_->Below(ready.size())];
}

uint64_t SeededOrder::ClaimOf(const Group& group) const {
  if ((group.lanes & self_aware_) == 0) return 0;
  const UniformSet live = uniforms_->LiveAt(group.at);
  uint64_t claim = 0;
  for (int i = 0; i < kUniformCount; ++i) {
    if (live[i] && (writes_[i].lanes & group.lanes) != 0) claim = std::max(claim, writes_[i].time);
  }
  return time_ - claim < kLongestClaim ? claim : 0;
}

bool SeededOrder::MayMerge(const Group& group) const { return (group.lanes & self_aware_) == 0; }

void SeededOrder::Note(const Group& group, const sass::Instruction& in, uint32_t enabled,
                       LaneGroups& groups) {
  ++time_;
  // After such a WARPSYNC the lanes of different masks must not merge, even if the warp is whole
  // now.
  const bool runs_apart = sass::RunsMasksApart(in);
  if (group.lanes == groups.alive()) {
    if (self_aware_ != 0) writes_ = {};
    self_aware_ = runs_apart ? group.lanes : 0;
    return;
  }
  if (in.op == Op::kYield && chance_->OneIn(2)) {
    groups.Yield(enabled);
    turn_end_ = time_;
  }
  const UniformSet written = uniforms_->WrittenAt(group.at);
  if (written.any() || runs_apart || SeesItsGroup(in)) self_aware_ |= group.lanes;
  for (int i = 0; i < kUniformCount && written.any(); ++i) {
    if (written[i]) writes_[i] = {group.lanes, time_};
  }
}

}  // namespace doorbell::sim
