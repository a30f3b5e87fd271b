// Finds races among the threads of one launch, whose blocks run one after another.
//
// The block's time advances at each meeting of threads, and each access is kept with its time:
//
//   time 0   thread 0 writes s[0]
//            Meet({0, 1}), for a __syncwarp of two lanes
//   time 1   thread 1 reads s[0]      Safe: it has seen what thread 0 did before time 1.
//            thread 2 reads s[0]      A race: it has seen nothing of thread 0.
#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "encoder/sass/effects.h"
#include "encoder/sass/operands.h"
#include "program/placement.h"
#include "program/target/target.h"
#include "sim/core/lanes.h"

namespace doorbell::sim {

// Limits on the number of events. An event is one thread's access to one word, and takes 16 bytes.
struct RaceLimits {
  // Past this, blocks that have ended are remembered by 4 bits a byte, and can no longer be named.
  size_t named = size_t{1} << 22;
  size_t held = size_t{1} << 27;  // One block that passes this faults.
};

// How an access is reported. A spare word's load counts only once the word is used, which may be
// later.
enum class Reported : uint8_t {
  kAtOnce,
  kLate,           // No threads have met since it was made.
  kIfUsed,         // It is held against earlier accesses, but not remembered.
  kAfterWarpSync,  // Its own warp has met since, so it is held only against other warps.
};

class RaceDetector {
 public:
  explicit RaceDetector(RaceLimits limits = {}) : limits_(limits) {}

  void BeginBlock(const Dim3& id, uint32_t threads);
  // These threads have met, and each now comes after whatever any of them came after.
  void Meet(const std::vector<uint32_t>& threads);
  // All but those that have `exited` have met. An exit orders nothing, so an access by a thread
  // that has exited is ordered only if that thread met one of the others after it.
  void MeetAll(const std::vector<uint32_t>& exited = {});

  // Describes an earlier access that races with this one, if there is one. `used` has a bit for
  // each of the bytes that counts. Throws Fault.
  std::optional<std::string> Access(bool is_shared, Region bytes, uint32_t used, sass::Touch touch,
                                    uint32_t thread,
                                    sass::Strength strength = sass::Strength::kWeak,
                                    Reported reported = Reported::kAtOnce);

 private:
  static constexpr size_t kPageWords = 256;
  template <typename Cell>
  using Pages = std::unordered_map<uint64_t, std::array<Cell, kPageWords>>;

  // A strong store counts as an atomic.
  enum class Kind : uint8_t { kRead, kWrite, kAtomic, kStrongRead };
  static Kind KindOf(sass::Touch touch, bool is_strong);
  static bool Clash(Kind a, Kind b);
  static const char* VerbOf(Kind kind);

  struct Event {
    uint32_t next;   // The next in its word's list. Index 0 holds no event, and ends every list.
    uint32_t block;  // In `blocks_`.
    uint32_t time;
    uint16_t thread;
    Kind kind : 2;
    Kind outside : 2;  // What it is to other blocks: an access of block scope is weak to them.
    Reported reported : 2;
    uint8_t bytes;  // A bit for each of the word's.
  };
  // For each word, enough of the accesses so far to show any race.
  struct History {
    Pages<uint32_t> lists;
    std::vector<Event> events = {Event{}};
    uint32_t unused = 0;  // The list of events that can be reused.
  };

  bool ComesBefore(const Event& event, uint32_t thread) const;
  std::optional<std::string> Note(History& history, uint64_t word, Event event);
  std::optional<std::string> CheckForgotten(uint64_t word, const Event& event) const;
  void Forget();

  RaceLimits limits_;
  History global_;
  History shared_;
  Pages<uint16_t> forgotten_;  // For each word, 4 bits of bytes for each Kind.
  std::vector<Dim3> blocks_;   // Those that events name. The last is running.
  uint32_t now_ = 0;           // Counts the block's meetings.
  uint32_t all_met_ = 0;       // What happened before this time comes before everything now.
  // For a thread that missed a barrier by exiting, the time that stands in for `all_met_`.
  std::vector<std::optional<uint32_t>> last_met_;
  // For each thread, the time before which each other's accesses come before its own.
  std::vector<std::vector<uint32_t>> seen_;
};

}  // namespace doorbell::sim
