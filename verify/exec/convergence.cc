#include "verify/exec/convergence.h"

#include <algorithm>
#include <utility>

namespace doorbell::verify {

std::optional<std::vector<Expr>> Convergence::Lanes::PartedSince(const Variable& value) const {
  const auto found = group_values_.find(value);
  if (found == group_values_.end()) return std::nullopt;
  return std::vector(found->second.begin(), found->second.end());
}

void Convergence::SetApart(Lanes& lanes, Causes apart) {
  // The groups have changed, and only one group's uniform values last.
  if (apart != lanes.apart_) by_group_.clear();
  lanes.apart_ = std::move(apart);
}

void Convergence::Join(Lanes& merged, const Lanes& other, const Expr& takes_other) {
  merged.apart_.insert(other.apart_.begin(), other.apart_.end());
  std::erase_if(merged.group_values_,
                [&](const auto& entry) { return !other.group_values_.contains(entry.first); });
  for (auto& [value, since] : merged.group_values_) {
    const Causes& theirs = other.group_values_.at(value);
    since.insert(theirs.begin(), theirs.end());
  }
  if (merged.company_ != other.company_) merged.company_ = UINT32_MAX;
  Part(merged, takes_other);
  AddStrayWrites(merged, other.stray_writes_);
  // A barrier stays open only if both paths have it from the same BSSY.
  std::erase_if(merged.barriers_, [&](const auto& entry) {
    const auto found = other.barriers_.find(entry.first);
    return found == other.barriers_.end() || found->second.entered != entry.second.entered ||
           found->second.apart != entry.second.apart ||
           found->second.group_values != entry.second.group_values;
  });
  for (auto& [number, barrier] : merged.barriers_) {
    barrier.left = paths_.Either(barrier.left, other.barriers_.at(number).left);
  }
}

void Convergence::Part(Lanes& lanes, const Expr& condition) {
  if (!opaque_.DiffersByLane(condition)) return;
  lanes.apart_.insert(condition);
  for (auto& [value, since] : lanes.group_values_) since.insert(condition);
}

void Convergence::AddStrayWrites(Lanes& lanes, const StrayWrites& writes) {
  for (const auto& [node, barriers] : writes) {
    // Where two sets of lanes may make one write, only a barrier that awaits both ends it.
    std::set<int64_t>& common = lanes.stray_writes_.try_emplace(node, barriers).first->second;
    std::erase_if(common,
                  [&barriers = barriers](int64_t barrier) { return !barriers.contains(barrier); });
  }
}

void Convergence::EndStrayWrites(Lanes& lanes,
                                 const std::function<bool(const std::set<int64_t>&)>& is_awaited) {
  std::erase_if(lanes.stray_writes_, [&](const auto& write) { return is_awaited(write.second); });
}

void Convergence::Gather(Lanes& lanes, const std::vector<Expr>& groups) {
  SetApart(lanes, {});
  lanes.company_ = UINT32_MAX;
  for (const Expr& group : groups) Part(lanes, group);
}

void Convergence::Mingle(Lanes& lanes) {
  lanes.group_values_.clear();
  lanes.company_ = UINT32_MAX;
}

void Convergence::AwaitMask(Lanes& lanes, const Expr& mask, const std::vector<Expr>& groups,
                            const Expr& guard) {
  Mingle(lanes);
  if (guard.Is(1)) {
    Gather(lanes, groups);
    lanes.company_ = mask;
    return;
  }
  for (const Expr& group : groups) Part(lanes, group);
  Part(lanes, guard);
}

void Convergence::Open(Lanes& lanes, int64_t barrier, Condition here) {
  lanes.barriers_.insert_or_assign(
      barrier, Lanes::OpenBarrier{waiting_at_.size(), lanes.apart_, lanes.group_values_, here});
  waiting_at_.push_back(PathConditions::kNever);
}

void Convergence::Await(Lanes& lanes, int64_t barrier, Condition here) {
  if (!BarriersAwaiting(lanes, here).contains(barrier)) return AwaitIf(lanes, barrier, here);
  Lanes::OpenBarrier open = lanes.barriers_.at(barrier);
  AwaitIf(lanes, barrier, here);
  SetApart(lanes, std::move(open.apart));
  lanes.group_values_ = std::move(open.group_values);
}

void Convergence::AwaitIf(Lanes& lanes, int64_t barrier, Condition taking) {
  if (const auto found = lanes.barriers_.find(barrier); found != lanes.barriers_.end()) {
    Condition& waiting = waiting_at_[found->second.opening];
    waiting = paths_.Either(waiting, taking);
  }
  Mingle(lanes);
  Forget(lanes, barrier);
}

PathConditions::Id Convergence::FreeToExit(const Lanes& lanes, Condition here) {
  Condition free = exited_;
  for (const auto& [number, barrier] : lanes.barriers_) {
    if (paths_.Both(here, paths_.Unless(barrier.left)) == PathConditions::kNever) continue;
    free = paths_.Both(free, paths_.Unless(waiting_at_[barrier.opening]));
  }
  return free;
}

void Convergence::Break(Lanes& lanes, int64_t barrier, Condition leaving) {
  const auto found = lanes.barriers_.find(barrier);
  if (found != lanes.barriers_.end()) {
    found->second.left = paths_.Either(found->second.left, leaving);
  }
}

void Convergence::Yield(Lanes& lanes, Condition leaving) {
  for (auto& [number, barrier] : lanes.barriers_) {
    barrier.left = paths_.Either(barrier.left, leaving);
  }
}

void Convergence::NoteJumpToExit(const Lanes& lanes, Condition here, Condition leaving) {
  if (HasAllLanes(lanes, here)) gone_ = paths_.Either(gone_, leaving);
}

PathConditions::Id Convergence::MustReachBarrier(const Lanes& lanes, Condition here,
                                                 Condition skipping) {
  Condition waiting = skipping;
  for (const auto& [number, barrier] : lanes.barriers_) {
    waiting = paths_.Either(waiting, barrier.entered);
  }
  return paths_.Both(waiting, paths_.Unless(FreeToExit(lanes, here)));
}

std::set<int64_t> Convergence::BarriersAwaiting(const Lanes& lanes, Condition here) {
  std::set<int64_t> awaiting;
  for (const auto& [number, barrier] : lanes.barriers_) {
    if (paths_.Both(barrier.left, here) == PathConditions::kNever) awaiting.insert(number);
  }
  return awaiting;
}

bool Convergence::HasAllLanes(const Lanes& lanes, Condition here) {
  return !lanes.MayBeApart() && !DiffersByLane(paths_.Given(here, paths_.Unless(gone_)));
}

bool Convergence::IsConverged(const Lanes& lanes, Condition here) {
  // Lanes that have branched off towards an exit may not have got there yet.
  return exited_ == gone_ ? !lanes.MayBeApart() : HasAllLanes(lanes, here);
}

bool Convergence::HasEveryBusyLane(const Lanes& lanes, Condition here) {
  if (lanes.MayBeApart()) return false;
  if (!DiffersByLane(here)) return true;
  // A lane on its way to an exit is still busy if it touches memory there.
  Condition busy = paths_.Unless(exited_);
  for (const Condition touches : touching_) {
    if (paths_.Both(touches, here) == PathConditions::kNever) busy = paths_.Either(busy, touches);
  }
  return !DiffersByLane(paths_.Given(here, busy));
}

Variable Convergence::AnyUniform(const Lanes& lanes, const sass::RegisterId& id) {
  Variable any = opaque_.For(id);
  return lanes.MayBeApart() ? *by_group_.insert(opaque_.Make(any.range())).first : any;
}

bool Convergence::IsUniformInGroup(const Lanes& lanes, const Expr& value) const {
  return !opaque_.DiffersByLane(value) ||
         std::ranges::all_of(value.Variables(), [&](const Variable& variable) {
           return !opaque_.DiffersByLane(variable) || by_group_.contains(variable) ||
                  lanes.group_values_.contains(variable);
         });
}

void Convergence::AcrossTrips::Apply(Lanes& top) const {
  Mingle(top);
  top.apart_.insert(parted_at_top_.begin(), parted_at_top_.end());
  AddStrayWrites(top, stray_writes_);
  for (const int64_t number : undone_) top.barriers_.at(number).left = PathConditions::kAlways;
}

void Convergence::AcrossTrips::Learn(const Lanes& top, const Lanes& back, const Variable& trip,
                                     std::span<Event> events) {
  parted_in_trip_.clear();
  const Variable earlier = convergence_.opaque_.Make(trip.range(), SharedBy::kWarp);
  for (const Expr& cause : back.apart_) {
    if (!top.apart_.contains(cause)) parted_in_trip_.insert(cause.Substitute({{trip, earlier}}));
  }
  for (Event& event : events) {
    auto* inside = std::get_if<Collective>(&event);
    if (inside == nullptr || inside->needs == Collective::Needs::kNamedLanes) continue;
    // A trip with a barrier is run again from lanes that are apart, which shows if they meet first.
    if (inside->IsBarrier() && inside->apart.empty()) continue;
    inside->apart.insert(inside->apart.end(), parted_in_trip_.begin(), parted_in_trip_.end());
  }
}

bool Convergence::AcrossTrips::LearnUndoneBarriers(const Lanes& top, const Lanes& back,
                                                   Condition goes_round) {
  PathConditions& paths = convergence_.paths_;
  const size_t known = undone_.size();
  for (const auto& [number, before] : top.barriers_) {
    const auto after = back.barriers_.find(number);
    if (after == back.barriers_.end() || after->second.entered != before.entered ||
        paths.Both(paths.Both(after->second.left, paths.Unless(before.left)), goes_round) !=
            PathConditions::kNever) {
      undone_.insert(number);
    }
  }
  return undone_.size() > known;
}

bool Convergence::AcrossTrips::LearnStrayWrites(const Lanes& top, const Lanes& back) {
  Lanes both = top;
  AddStrayWrites(both, back.stray_writes_);
  stray_writes_ = both.stray_writes_;
  return stray_writes_ != top.stray_writes_;
}

void Convergence::AcrossTrips::Leave(Lanes& leaving, const Lanes& entry, const Expr& last,
                                     const std::function<Expr(const Expr&)>& finally) const {
  Causes by_loop = parted_in_trip_;
  if (convergence_.opaque_.DiffersByLane(last)) by_loop.insert(last);
  Causes causes = by_loop;
  for (const Expr& cause : leaving.apart_) causes.insert(finally(cause));
  leaving.apart_ = std::move(causes);
  Mingle(leaving);
  // A BSSY inside the loop gathers only the lanes that ran it together.
  for (auto& [number, barrier] : leaving.barriers_) {
    const auto before = entry.barriers_.find(number);
    if (before != entry.barriers_.end() && before->second.opening == barrier.opening) continue;
    barrier.apart.insert(by_loop.begin(), by_loop.end());
    barrier.group_values.clear();
  }
}

}  // namespace doorbell::verify
