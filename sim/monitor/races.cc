#include "sim/monitor/races.h"

#include <fmt/core.h>

#include <bit>
#include <utility>

namespace doorbell::sim {
namespace {

using sass::Strength;
using sass::Touch;
using Viewpoint = Causality::Viewpoint;

// Bounds the memory of a block that reads for a long time with no barrier.
constexpr size_t kMostListedReads = 1 << 14;

Manner MannerOfAccess(const LaneAccess& access) {
  const bool is_atomic = access.touch == Touch::kAtomic;
  switch (access.strength) {
    case Strength::kWeak:
      break;
    case Strength::kBlock:
      return is_atomic ? Manner::kBlockAtomic : Manner::kBlockStrong;
    case Strength::kDevice:
      return is_atomic ? Manner::kDeviceAtomic : Manner::kDeviceStrong;
  }
  return access.reported == Reported::kAfterWarpSync ? Manner::kUntimed : Manner::kWeak;
}

bool IsAtomic(Manner manner) {
  return manner == Manner::kBlockAtomic || manner == Manner::kDeviceAtomic;
}

// Whether an access in this manner is strong to a thread at this distance.
bool Reaches(Manner manner, Distance distance) {
  return manner >=
         (distance == Distance::kOtherBlock ? Manner::kDeviceStrong : Manner::kBlockStrong);
}

// Whether the first can race with something that the second cannot.
bool IsWeaker(Manner a, Manner b) {
  return (a == Manner::kWeak && b == Manner::kUntimed) ||
         (!Reaches(a, Distance::kSameBlock) && Reaches(b, Distance::kSameBlock)) ||
         (!Reaches(a, Distance::kOtherBlock) && Reaches(b, Distance::kOtherBlock));
}

bool ObservesWrites(const LaneAccess& access) {
  return access.observes == Observes::kAnyWrite ||
         (access.observes == Observes::kIfStrong && access.strength != Strength::kWeak &&
          access.touch != Touch::kWrite);
}

// The logarithm of the largest aligned pieces that `used` takes or leaves whole.
int Log2Piece(uint64_t address, uint32_t used) {
  uint64_t edges = address | 16;
  ForEachLane(used ^ used << 1, [&](int byte) { edges |= byte; });
  return std::countr_zero(edges);
}

// Keeps `stamp`, and whichever of the two earlier accesses is worth more, unless that is nothing.
template <typename Worth>
[[gnu::always_inline]] inline void Keep(KeptAccesses& kept, Stamp stamp, Worth worth_of) {
  const int older = worth_of(kept.older);
  const int latest = worth_of(kept.latest);
  kept = {latest > older ? kept.latest : older != 0 ? kept.older : 0, stamp};
}

[[gnu::always_inline]] inline bool AreOrdered(const Viewpoint& view, const KeptAccesses* cells,
                                              size_t index, uint32_t lane) {
  return cells == nullptr || (view.DistanceOf(cells[index].latest, lane) == Distance::kOrdered &&
                              view.DistanceOf(cells[index].older, lane) == Distance::kOrdered);
}

// Whether all lanes touch one aligned row, in order.
bool IsRow(uint32_t lanes, uint64_t base, const Register& offsets, int log2_bytes) {
  if (lanes != kAllLanes || ((base + offsets[0]) & ((kWarpSize << log2_bytes) - 1)) != 0) {
    return false;
  }
  uint32_t strays = 0;
  for (uint32_t lane = 0; lane < kWarpSize; ++lane) {
    strays |= offsets[lane] - offsets[0] - (lane << log2_bytes);
  }
  return strays == 0 && offsets[0] < offsets[kWarpSize - 1];
}

bool IsBroadcast(const Register& offsets) {
  uint32_t strays = 0;
  for (const uint32_t offset : offsets) strays |= offset ^ offsets[0];
  return strays == 0;
}

// The rules, for one lane's access of any kind.
class LaneJudge {
 public:
  LaneJudge(Causality& causality, bool is_shared, const LaneAccess& access)
      : causality_(causality),
        access_(access),
        manner_(MannerOfAccess(access)),
        writes_(access.touch != Touch::kRead),
        lane_(access.thread % kWarpSize),
        stamp_(causality.StampOf(access.thread / kWarpSize, manner_) + lane_),
        view_(causality.ViewpointOf(access.thread / kWarpSize, is_shared,
                                    !writes_ && access.strength == Strength::kWeak)) {}

  // For the bytes of one cell or several, which start `offset` bytes into the access.
  std::optional<std::string> Note(ShadowPage& page, uint32_t offset, int log2_bytes) const {
    page.FitLanes(log2_bytes);
    const bool is_kept =
        access_.reported != Reported::kIfUsed && access_.observes != Observes::kAnyWrite;
    KeptAccesses* writes = page.Cells(/*of_writes=*/true, is_kept && writes_);
    KeptAccesses* reads = page.Cells(/*of_writes=*/false, is_kept && !writes_);
    const int log2_cell = page.log2_cell_bytes();
    for (uint32_t at = offset; at < offset + (1U << log2_bytes); at += 1U << log2_cell) {
      const size_t index = (access_.bytes.base + at) % ShadowPage::kBytes >> log2_cell;
      const bool is_unchanged = (~access_.unchanged >> at & ((1U << (1 << log2_cell)) - 1)) == 0;
      if (const Stamp other = writes != nullptr ? RacingWrite(writes[index], is_unchanged) : 0) {
        return fmt::format("{} {}", causality_.ThreadOf(other),
                           IsAtomic(causality_.MannerOf(other)) ? "changed" : "wrote");
      }
      if (const Stamp other = writes_ && reads != nullptr ? RacingRead(reads[index]) : 0) {
        return fmt::format("{} read", causality_.ThreadOf(other));
      }
      if (!is_kept) continue;
      Keep((writes_ ? writes : reads)[index], stamp_, [&](Stamp other) { return WorthOf(other); });
    }
    return std::nullopt;
  }

 private:
  Distance DistanceOf(Stamp other) const {
    const Distance distance = view_.DistanceOf(other, lane_);
    const bool is_untimed =
        distance == Distance::kSameWarp &&
        (manner_ == Manner::kUntimed || causality_.MannerOf(other) == Manner::kUntimed);
    return is_untimed ? Distance::kOrdered : distance;
  }

  bool AreBothStrong(Stamp other, Distance distance) const {
    return access_.observes == Observes::kAnyWrite ||
           (Reaches(manner_, distance) && Reaches(causality_.MannerOf(other), distance));
  }

  // Both return 0 if neither of the kept accesses races with this one.
  Stamp RacingWrite(KeptAccesses& writes, bool is_unchanged) const {
    for (Stamp* other : {&writes.latest, &writes.older}) {
      const Distance distance = DistanceOf(*other);
      if (distance == Distance::kOrdered) continue;
      if (AreBothStrong(*other, distance)) {
        // A write comes before whatever follows a read that observes it, with no need of a fence.
        // The last block of a reduction resets its counter so, with a plain store.
        if (ObservesWrites(access_)) *other = 0;
      } else if (!is_unchanged || IsAtomic(causality_.MannerOf(*other))) {
        return *other;
      }
    }
    return 0;
  }
  Stamp RacingRead(const KeptAccesses& reads) const {
    for (const Stamp other : {reads.latest, reads.older}) {
      const Distance distance = DistanceOf(other);
      if (distance == Distance::kOrdered || AreBothStrong(other, distance)) continue;
      if (distance != Distance::kOtherBlock || !causality_.IsSignalledDone(other)) return other;
    }
    return 0;
  }

  // A strong access cannot stand for a weak one, even if it comes after it.
  int WorthOf(Stamp other) const {
    if (view_.IsSettled(other)) return 0;
    const int distance = static_cast<int>(view_.DistanceOf(other, lane_));
    constexpr int kPastAnyDistance = static_cast<int>(Distance::kOtherBlock) + 1;
    return distance + (IsWeaker(causality_.MannerOf(other), manner_) ? kPastAnyDistance : 0);
  }

  const Causality& causality_;
  const LaneAccess& access_;
  Manner manner_;
  bool writes_;
  uint32_t lane_;
  Stamp stamp_;
  Viewpoint view_;
};

}  // namespace

void RaceDetector::SwitchTo(size_t seat) {
  causality_.SwitchTo(seat);
  if (seat >= seats_.size()) seats_.resize(seat + 1);
  shared_ = &seats_[seat];
}

void RaceDetector::BeginBlock(const Dim3& id, uint32_t threads) {
  causality_.BeginBlock(id, threads);
  shared_->listed_reads.clear();
  shared_->has_new_writes = shared_->has_absent_writers = false;
}

void RaceDetector::MeetAll(std::span<const uint32_t> exited) {
  if (causality_.MeetAll(exited)) {
    shared_->has_absent_writers |= shared_->has_new_writes;
    NoteListedReads();
  }
  shared_->listed_reads.clear();
  shared_->has_new_writes = false;
}

std::optional<std::string> RaceDetector::Access(bool is_shared, const LaneAccess& access) {
  if (is_shared && access.touch != Touch::kRead) BeforeSharedWrite();
  const uint32_t used = access.used & ((1U << access.bytes.bytes) - 1);
  const bool is_plain_store = access.touch == Touch::kWrite && access.strength == Strength::kWeak;
  if (is_plain_store && !is_shared && (used & ~access.unchanged) == 0 && IgnoresIdleStores()) {
    return std::nullopt;
  }
  const int log2_piece = Log2Piece(access.bytes.base, used);
  const LaneJudge judge(causality_, is_shared, access);
  Shadow& shadow = is_shared ? shared_->shadow : global_;
  for (uint32_t at = 0; at < access.bytes.bytes; at += 1U << log2_piece) {
    if ((used >> at & 1) == 0) continue;
    if (auto other = judge.Note(shadow.PageAt(access.bytes.base + at), at, log2_piece)) {
      return other;
    }
  }
  Synchronise(is_shared, access);
  return std::nullopt;
}

void RaceDetector::Synchronise(bool is_shared, const LaneAccess& access) {
  const uint32_t warp = access.thread / kWarpSize;
  const bool reaches_other_blocks = !is_shared && access.strength == Strength::kDevice;
  if (ObservesWrites(access)) {
    causality_.ObserveBlock(warp);
    if (reaches_other_blocks) causality_.Observe(warp, access.bytes);
  }
  if (reaches_other_blocks && access.touch != Touch::kRead) causality_.Release(access.bytes);
  if (reaches_other_blocks && access.touch == Touch::kWrite) causality_.Signal();
}

bool RaceDetector::TryWarp(const WarpAccess& access) {
  const Stamp stamp = causality_.StampOf(access.first_thread / kWarpSize, Manner::kWeak);
  const auto sweep = [&](Sweeping what, uint32_t offset, uint32_t bytes) {
    return TrySweep(access.is_shared, what,
                    {stamp, std::countr_zero(bytes), access.lanes, access.base + offset},
                    *access.offsets);
  };
  if (access.writes) return sweep(Sweeping::kWrites, 0, access.bytes);
  const uint32_t words = (access.bytes + 3) / 4;
  if ((~access.used_words & ((1U << words) - 1)) == 0) {
    return sweep(Sweeping::kReads, 0, access.bytes);
  }
  for (uint32_t word = 0; word < words; ++word) {
    if (((access.used_words | access.spare_words) >> word & 1) == 0) continue;
    const bool is_spare = (access.spare_words >> word & 1) != 0;
    if (!sweep(is_spare ? Sweeping::kSpareReads : Sweeping::kReads, 4 * word,
               access.bytes / words)) {
      return false;
    }
  }
  return true;
}

bool RaceDetector::TrySweep(bool is_shared, Sweeping what, const Sweep& sweep,
                            const Register& offsets) {
  if (what == Sweeping::kWrites) {
    if (is_shared) BeforeSharedWrite();
    return NoteSweep<Sweeping::kWrites>(is_shared, sweep, offsets);
  }
  if (!is_shared || shared_->has_new_writes || shared_->has_absent_writers) {
    return what == Sweeping::kReads ? NoteSweep<Sweeping::kReads>(is_shared, sweep, offsets)
                                    : NoteSweep<Sweeping::kSpareReads>(is_shared, sweep, offsets);
  }
  if (shared_->listed_reads.size() == kMostListedReads) NoteListedReads();
  if (what == Sweeping::kReads) shared_->listed_reads.emplace_back(sweep, offsets);
  return true;
}

template <RaceDetector::Sweeping kWhat>
[[gnu::flatten]] bool RaceDetector::NoteSweep(bool is_shared, const Sweep& sweep,
                                              const Register& offsets) {
  constexpr bool kWrites = kWhat == Sweeping::kWrites;
  const Viewpoint view =
      causality_.ViewpointOf(causality_.WarpOf(sweep.stamp), is_shared, !kWrites);
  Shadow& shadow = is_shared ? shared_->shadow : global_;
  const Stamp stamp = sweep.stamp;
  const uint64_t base = sweep.base;
  const int log2_bytes = sweep.log2_bytes;

  KeptAccesses* writes = nullptr;
  KeptAccesses* reads = nullptr;
  int log2_cell = 0;
  const auto turn_to = [&](ShadowPage& page) {
    writes = page.Cells(/*of_writes=*/true, kWrites);
    reads = page.Cells(/*of_writes=*/false, kWhat == Sweeping::kReads);
    log2_cell = page.log2_cell_bytes();
  };
  const auto note = [&](size_t index, uint32_t lane) {
    if (!AreOrdered(view, writes, index, lane)) return false;
    if constexpr (kWrites) {
      if (!AreOrdered(view, reads, index, lane)) return false;
      writes[index] = {0, stamp + lane};
    } else if constexpr (kWhat == Sweeping::kReads) {
      Keep(reads[index], stamp + lane,
           [&](Stamp other) { return static_cast<int>(view.DistanceOf(other, lane)); });
    }
    return true;
  };

  // In a row each lane meets only its namesakes in other warps, so lane 0 can speak for them all,
  // unless some of those have missed a barrier.
  if (IsRow(sweep.lanes, base, offsets, log2_bytes) && !causality_.has_absentees()) {
    if (ShadowPage& page = shadow.PageAt(base + offsets[0]); page.FitRows(log2_bytes)) {
      turn_to(page);
      return note((base + offsets[0]) % ShadowPage::kBytes >> log2_cell, 0);
    }
  }
  uint64_t page_number = UINT64_MAX;
  for (uint32_t lanes = sweep.lanes; lanes != 0; lanes &= lanes - 1) {
    const uint32_t lane = std::countr_zero(lanes);
    const uint64_t address = base + offsets[lane];
    if ((address & ((1U << log2_bytes) - 1)) != 0) return false;
    if (address / ShadowPage::kBytes != page_number) {
      page_number = address / ShadowPage::kBytes;
      ShadowPage& page = shadow.PageAt(address);
      page.FitLanes(log2_bytes);
      turn_to(page);
      // Of lanes that read one place, only the first and the last would be kept.
      if (writes == nullptr && lanes == kAllLanes && IsBroadcast(offsets)) lanes = 0x80000001;
    }
    const size_t first = address % ShadowPage::kBytes >> log2_cell;
    for (size_t index = first; index < first + (1U << (log2_bytes - log2_cell)); ++index) {
      if (!note(index, lane)) return false;
    }
  }
  return true;
}

void RaceDetector::NoteListedReads() {
  for (const auto& [sweep, offsets] : shared_->listed_reads) {
    // No write is open to them, and a misaligned one has ended the launch.
    NoteSweep<Sweeping::kReads>(/*is_shared=*/true, sweep, offsets);
  }
  shared_->listed_reads.clear();
}

void RaceDetector::BeforeSharedWrite() {
  NoteListedReads();
  shared_->has_new_writes = true;
}

}  // namespace doorbell::sim
