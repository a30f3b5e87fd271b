#include "sim/monitor/causality.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sim/core/fault.h"

namespace doorbell::sim {

void Causality::SwitchTo(size_t seat) {
  if (seat >= seats_.size()) seats_.resize(seat + 1);
  block_ = &seats_[seat];
}

void Causality::BeginBlock(const Dim3& id, uint32_t threads) {
  if (blocks_.size() == kMostEpochs) {
    throw Fault(FaultKind::kLimit, "the monitor cannot look for races among so many blocks");
  }
  LiveBlock& block = *block_;
  block.number = blocks_.size();
  blocks_.push_back({id});
  block.warps.clear();
  for (uint32_t first = 0; first < threads; first += kWarpSize) {
    const uint32_t lanes = std::min<uint32_t>(threads - first, kWarpSize);
    block.warps.emplace_back().launched = kAllLanes >> (kWarpSize - lanes);
  }
  block.all_met = block.settled = Now();
  block.last_met.clear();
  block.arrivals.clear();
  block.has_observed = false;
  block.fenced = block.published = {};
}

Stamp Causality::OpenEpoch(uint32_t warp, Manner manner) {
  if (warp_of_epoch_.size() == kMostEpochs) {
    throw Fault(FaultKind::kLimit,
                fmt::format("the monitor cannot look for races among warps that have synchronised "
                            "over {} times",
                            kMostEpochs));
  }
  const Stamp stamp = Now();
  warp_of_epoch_.push_back(block_->number * kWarpsPerBlock + warp);
  manner_of_epoch_.push_back(manner);
  return stamp;
}

void Causality::MeetLanes(uint32_t warp, uint32_t lanes) {
  LiveWarp& live = block_->warps[warp];
  live.open = {};
  if (lanes == live.launched) {
    live.all_met = Now();
    live.seen.clear();
    return;
  }
  live.seen.resize(kWarpSize);
  LaneTimes joined{};
  ForEachLane(lanes, [&](int lane) {
    for (int i = 0; i < kWarpSize; ++i) joined[i] = std::max(joined[i], live.seen[lane][i]);
  });
  ForEachLane(lanes, [&](int lane) { joined[lane] = Now(); });
  ForEachLane(lanes, [&](int lane) { live.seen[lane] = joined; });
}

void Causality::Arrive(uint32_t warp, uint32_t barrier) {
  LiveWarp& live = block_->warps[warp];
  live.open = {};
  VectorClock::Times times{};
  times[warp] = Now();
  Arrivals& arrivals = block_->arrivals[barrier];
  arrivals.acquired.Join(VectorClock(block_->number, times));
  arrivals.acquired.Join(live.acquired);
  arrivals.observed.Join(arrivals.acquired);
  arrivals.observed.Join(live.observed);
}

void Causality::MeetWarps(uint32_t warps, uint32_t barrier) {
  const Arrivals arrivals = std::exchange(block_->arrivals[barrier], {});
  ForEachLane(warps, [&](int warp) {
    block_->warps[warp].acquired.Join(arrivals.acquired);
    block_->warps[warp].observed.Join(arrivals.observed);
  });
  VectorClock::Times times{};
  ForEachLane(warps, [&](int warp) { times[warp] = Now(); });
  Share(warps, VectorClock(block_->number, times));
}

bool Causality::MeetAll(std::span<const uint32_t> exited) {
  LiveBlock& block = *block_;
  bool has_new_absentees = false;
  uint32_t present = 0;
  for (uint32_t warp = 0; warp < block.warps.size(); ++warp) {
    if (!exited.empty()) has_new_absentees |= NoteAbsent(warp, exited[warp]);
    if (block.warps[warp].absent != block.warps[warp].launched) present |= 1U << warp;
  }
  Share(present, {});
  block.all_met = Now();
  if (!has_absentees()) block.settled = Now();
  return has_new_absentees;
}

bool Causality::NoteAbsent(uint32_t warp, uint32_t exited) {
  LiveWarp& live = block_->warps[warp];
  const uint32_t newly = exited & live.launched & ~live.absent;
  if (newly == 0) return false;
  live.absent |= newly;
  const uint32_t present = live.launched & ~live.absent;
  block_->last_met.resize(block_->warps.size());
  ForEachLane(newly, [&](int lane) {
    Stamp known = std::max(block_->all_met, present != 0 ? live.all_met : 0);
    ForEachLane(live.seen.empty() ? 0 : present,
                [&](int other) { known = std::max(known, live.seen[other][lane]); });
    block_->last_met[warp][lane] = known;
  });
  return true;
}

void Causality::Share(uint32_t warps, const VectorClock& extra) {
  for (VectorClock LiveWarp::*member : {&LiveWarp::acquired, &LiveWarp::observed}) {
    VectorClock joined = extra;
    VectorClock previous;
    ForEachLane(warps, [&](int warp) {
      const VectorClock& clock = block_->warps[warp].*member;
      if (clock.IsCopyOf(previous)) return;
      joined.Join(clock);
      previous = clock;
    });
    if (joined.empty()) continue;
    ForEachLane(warps, [&](int warp) { block_->warps[warp].*member = joined; });
  }
  ForEachLane(warps, [&](int warp) { block_->warps[warp].open = {}; });
}

void Causality::Fence(uint32_t warp, bool has_device_scope) {
  LiveBlock& block = *block_;
  if (has_device_scope) Acquire(warp);
  block.warps[warp].open = {};
  VectorClock::Times times;
  times.fill(block.all_met);
  times[warp] = Now();
  VectorClock before(block.number, times);
  before.Join(block.warps[warp].acquired);
  block.fenced.Join(before);
  if (has_device_scope) block.published.Join(before);
}

void Causality::Acquire(uint32_t warp) {
  block_->warps[warp].acquired = block_->warps[warp].observed;
}

void Causality::ObserveBlock(uint32_t warp) {
  LiveWarp& live = block_->warps[warp];
  if (live.last_fenced.IsCopyOf(block_->fenced)) return;
  live.last_fenced = block_->fenced;
  live.acquired.Join(block_->fenced);
  live.observed.Join(block_->fenced);
}

void Causality::Observe(uint32_t warp, Region bytes) {
  block_->has_observed = true;
  if (carried_.empty()) return;
  LiveWarp& live = block_->warps[warp];
  for (uint64_t word = bytes.base / 4; 4 * word < bytes.end(); ++word) {
    const auto found = carried_.find(word);
    if (found == carried_.end() || live.last_carried.IsCopyOf(found->second.clock)) continue;
    live.last_carried = found->second.clock;
    live.observed.Join(live.last_carried);
  }
  // A fence empties the cache that could hold stale data. The classic last-block reduction has its
  // only fence before the atomic, and counts on that.
  if (tolerates_missing_fences_ && !block_->published.empty()) Acquire(warp);
}

void Causality::Release(Region bytes) {
  if (block_->published.empty()) return;
  for (uint64_t word = bytes.base / 4; 4 * word < bytes.end(); ++word) {
    Carried& carried = carried_[word];
    if (carried.last_joined.IsCopyOf(block_->published)) continue;
    carried.last_joined = block_->published;
    carried.clock.Join(block_->published);
  }
}

void Causality::Signal() {
  if (tolerates_missing_fences_) blocks_[block_->number].last_signal = Now();
}

bool Causality::IsSignalledDone(Stamp read) const {
  return block_->has_observed &&
         read < blocks_[warp_of_epoch_[read / kWarpSize] / kWarpsPerBlock].last_signal;
}

Causality::Viewpoint Causality::ViewpointOf(uint32_t warp, bool is_shared,
                                            bool may_be_stale) const {
  Viewpoint view;
  view.warp_of_epoch_ = warp_of_epoch_.data();
  view.block_ = block_;
  view.warp_ = &block_->warps[warp];
  view.clock_ =
      tolerates_missing_fences_ && !may_be_stale ? &view.warp_->observed : &view.warp_->acquired;
  view.number_ = block_->number * kWarpsPerBlock + warp;
  // In shared memory, this also settles whatever the seat's earlier blocks did.
  view.settled_ = is_shared ? block_->settled : 1;
  return view;
}

std::string Causality::ThreadOf(Stamp stamp) const {
  const auto [x, y, z] = blocks_[warp_of_epoch_[stamp / kWarpSize] / kWarpsPerBlock].id;
  return fmt::format("thread {} of block ({}, {}, {})",
                     WarpOf(stamp) * kWarpSize + stamp % kWarpSize, x, y, z);
}

}  // namespace doorbell::sim
