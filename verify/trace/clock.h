// How far a thread has got, as a counter for each thing that it synchronises on. One thread's
// clock, as it copies two tiles into shared memory and waits for the first:
//
//                          kPhase   kCopiesClosed   kCopiesLanded   kCopiesPublished
//     cp.async A; commit      0           1               0                0
//     cp.async B; commit      0           2               0                0
//     wait_group 1            0           2               1                0    it may read its A
//     __syncthreads()         1           2               1                1    and now anyone's A
//
// Two accesses are in order if their clocks say so: see checkers/happens_before.h.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "program/expr/expr.h"

namespace doorbell::verify {

// Something that threads synchronise on.
struct SyncObject {
  enum class Kind : uint8_t {
    kBlock,       // A barrier that every thread of the block must come to, whatever its number.
    kWarp,        // A meeting of all the lanes of a warp.
    kCopyGroups,  // A thread's own groups of asynchronous copies, which land in order.
    kSyncPoints,  // The places in the code where threads may meet.
  };

  Kind kind;
  uint32_t number = 0;  // Tells objects of one kind apart.

  friend auto operator<=>(const SyncObject&, const SyncObject&) = default;
};

inline constexpr SyncObject kWholeBlock{SyncObject::Kind::kBlock};
inline constexpr SyncObject kWholeWarp{SyncObject::Kind::kWarp};
inline constexpr SyncObject kCopyGroups{SyncObject::Kind::kCopyGroups};

struct Counter {
  enum class Counts : uint8_t {
    kArrivals,     // The times that the thread has come to the object. It is exact.
    kCompletions,  // How many of those it knows to be complete. It may be too low, even -1.
  };

  SyncObject object;
  Counts counts = Counts::kArrivals;
  // If set, the count as it stood when the thread last met others there. Those others know it too.
  std::optional<SyncObject> published_at;

  friend auto operator<=>(const Counter&, const Counter&) = default;
};

// The barriers of the block that the thread has passed.
inline constexpr Counter kPhase{kWholeBlock};
// The meetings of its warp since the last of those barriers.
inline constexpr Counter kWarpPhase{kWholeWarp};
// Where the counters above miss some meetings: how many events that order accesses the trace has up
// to here, whether or not the thread runs them. So equal clocks still mean equal times.
inline constexpr Counter kSyncPointsBefore{{SyncObject::Kind::kSyncPoints}};
inline constexpr Counter kCopiesClosed{kCopyGroups};
inline constexpr Counter kCopiesLanded{kCopyGroups, Counter::Counts::kCompletions};
inline constexpr Counter kCopiesPublished{kCopyGroups, Counter::Counts::kCompletions, kWholeBlock};
// A barrier of the block is also a meeting of the warp.
inline constexpr Counter kCopiesPublishedInWarp{kCopyGroups, Counter::Counts::kCompletions,
                                                kWholeWarp};

// A counter that has never been set is 0.
class Clock {
 public:
  using Reading = std::pair<Counter, Expr>;

  const Expr& operator[](const Counter& counter) const;
  Clock& Set(const Counter& counter, Expr value);

  // Those that are not 0, in the order of their counters.
  const std::vector<Reading>& readings() const { return readings_; }

  friend bool operator==(const Clock&, const Clock&) = default;

 private:
  std::vector<Reading> readings_;
};

}  // namespace doorbell::verify
