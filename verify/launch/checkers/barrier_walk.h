// Barriers for part of a block, as in `bar.sync 1, 64` and `bar.arrive`. Which warps meet there
// depends on who comes, so the barriers of each warp are listed, trip by trip, and played out:
//
//     producer, in trip k:   sync 2;   store a;   arrive 1
//     consumer, in trip k:   arrive 2;   sync 1;   load b
//
// One play stands for every order of the warps, provided that no warp can come to a barrier before
// its last use is over. The walk checks that, and that no warp waits for ever. It then sums up what
// it saw as a distance in trips: `a` is before every `b` from its own trip on, and `b` is before
// every `a` from the next.
//
// It takes each warp to come to a barrier whole, which the `barrier` checker shows.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "program/expr/expr.h"
#include "verify/launch/checkers/traced_launch.h"
#include "verify/trace/events.h"
#include "verify/trace/trace.h"

namespace doorbell::verify {

bool HasPartialBarriers(const Trace& trace);

class BarrierWalk {
 public:
  // Gives what is in the trace the names of one thread.
  using Naming = std::function<Expr(const Expr&)>;

  explicit BarrierWalk(const TracedLaunch& launch);

  // Why the barriers may not work, or could not be walked. They then order nothing.
  const std::optional<std::string>& problem() const { return problem_; }
  // Whether warps meet at different instructions or in different trips, so that an access may come
  // after one that is later in the code.
  bool MeetsOutOfStep() const { return !problem_ && !keeps_in_step_; }
  // For two warps of one block: where barriers are sure to put `first` before `second`.
  Expr Precedes(const Access& first, const Naming& first_thread, const Access& second,
                const Naming& second_thread) const;

 private:
  using Place = std::vector<int64_t>;  // A warp comes to places in their lexicographic order.
  using Knowledge = std::vector<int>;  // For each warp, how many of its arrivals are past.
  using Loops = std::vector<Variable>;
  using Distances = std::vector<std::vector<int64_t>>;  // By the second's warp, then the first's.

  struct Arrival {
    Place place;
    const Collective* barrier;
    int number;
    int64_t trips;         // Of all its loops, as one number.
    size_t knowledge = 0;  // What the warp knows after it, as a place in `Play::knowledge`.

    friend bool operator==(const Arrival&, const Arrival&) = default;
  };
  // The barriers of a block, for one value of all else that they depend on.
  struct Play {
    std::vector<std::vector<Arrival>> warps;
    std::vector<Knowledge> knowledge;
  };
  class Player;

  void List();
  Loops LoopsWithBarriers(const Access& access) const;
  Place PlaceOf(const Loops& loops, int64_t trips, int64_t point) const;
  // The least by which the second's trips must be ahead of the first's.
  const Distances& DistancesOf(const Access& first, const Access& second) const;
  // For each count of a warp's arrivals, in how many trips it has made `access` by then.
  std::vector<int64_t> TripsMade(const Access& access, const std::vector<Arrival>& arrivals) const;

  const Trace& trace_;
  Expr linear_;
  int warps_;
  std::vector<const Collective*> barriers_;
  std::map<Variable, int64_t> loop_starts_;
  std::vector<Play> plays_;
  std::optional<std::string> problem_;
  bool keeps_in_step_ = true;
  mutable std::map<std::tuple<int64_t, Loops, int64_t, Loops>, Distances> distances_;
};

}  // namespace doorbell::verify
