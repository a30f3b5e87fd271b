// One instruction that may not have finished, followed along one path through the code after it.
// `control` follows every path with it, and the simulator the path that each lane takes.
//
//                                        after it, the first LDS is
//   [B------:R-:W-:-:S04] LDS R0, [R4]   in flight, and no scoreboard shows its end
//   [B------:R-:W2:-:S04] LDS R1, [R5]   shown by scoreboard 2, since shared loads keep their order
//   [B--2---:R-:W-:-:S01] MOV R6, R0     landed
#pragma once

#include <array>
#include <optional>

#include "encoder/sass/dependence.h"
#include "encoder/sass/instruction.h"

namespace doorbell::sass {

// By scoreboard: how many of the instructions that raise it are worth counting, for a DEPBAR.
using CountLimits = std::array<uint8_t, kScoreboards>;
inline constexpr CountLimits kAnyCount = {64, 64, 64, 64, 64, 64};

class Flight {
 public:
  // Just after `first` has issued. `first` and `limits` must outlive the flight.
  explicit Flight(const Timed& first, Rules rules = Rules::kAll,
                  const CountLimits& limits = kAnyCount);

  // Call these for each later instruction, in this order.
  void AwaitScoreboardsOf(const Timed& second);
  // The distance that `second` needs, if it comes sooner than that.
  std::optional<int> MissedDistance(const Timed& second) const;
  bool MissesWait(const Timed& second) const;
  // `surely_runs` says that its guard holds.
  void Pass(const Timed& second, bool surely_runs);

  // Whether nothing later can come too soon.
  bool HasLanded() const;
  // From the first's issue to the next instruction's, up to kLongestLatency.
  int cycles() const { return cycles_; }

  friend auto operator<=>(const Flight&, const Flight&) = default;

 private:
  void Await(int64_t scoreboards);
  void Reach(Wait progress);
  void Raise(const Instruction& by, Wait on_read, Wait on_write);
  void AwaitCount(const Instruction& depbar);
  void CountSinceStart(int cycles);
  void SettleSources(const Timed& second);
  Wait Implied(const Timed& later, Wait reached) const;

  const Timed* first_;
  Rules rules_;
  const CountLimits* limits_;
  int cycles_;
  Wait reached_;         // How far the first is known to have got.
  int since_start_ = 0;  // Cycles since it was known to have read its sources, where that matters.
  // Scoreboards whose reaching zero shows that it has read its sources, or written its result.
  int shows_read_ = 0;
  int shows_written_ = 0;
  int too_young_ = 0;     // Those that do not count it yet.
  uint64_t settled_ = 0;  // As LeastDistance takes it.
  // By write scoreboard: how many instructions raised it that cannot finish before the first.
  std::array<uint8_t, kScoreboards> counts_{};
};

}  // namespace doorbell::sass
