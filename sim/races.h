// Finds races among the threads of one launch, whose blocks run one after another.
#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "encoder/sass/operands.h"
#include "sim/lanes.h"

namespace doorbell::sim {

// Of a launch's writable global bytes, only the first so many that it touches are followed.
inline constexpr size_t kRaceBytesLimit = 1 << 23;

class RaceDetector {
 public:
  explicit RaceDetector(uint32_t threads) : seen_(threads) {}

  void BeginBlock(const Dim3& id);
  // These threads have met, and each now comes after whatever any of them came after.
  void Meet(const std::vector<uint32_t>& threads);
  // All that have not exited have met.
  void MeetAll();

  // Describes an earlier access that races with this one, if there is one.
  std::optional<std::string> Access(bool is_shared, uint64_t byte, sass::Touch touch,
                                    uint32_t thread);

 private:
  struct Event {
    Dim3 block;
    uint32_t thread;
    uint32_t time;
  };
  // By Touch, enough of the accesses so far to show any race.
  using History = std::array<std::vector<Event>, 3>;

  bool ComesBefore(const Event& event, uint32_t thread) const;

  std::unordered_map<uint64_t, History> global_;
  std::unordered_map<uint64_t, History> shared_;
  Dim3 block_{};
  uint32_t now_ = 0;      // Counts meetings.
  uint32_t all_met_ = 0;  // What happened before this time comes before everything now.
  // For each thread, the time before which each other's accesses come before its own.
  std::vector<std::vector<uint32_t>> seen_;
};

}  // namespace doorbell::sim
