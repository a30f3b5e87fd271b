#include "verify/launch/checkers/barrier_walk.h"

#include <algorithm>
#include <set>
#include <span>
#include <utility>

#include "base/int.h"
#include "program/target/target.h"
#include "verify/ledger/obstacle.h"
#include "verify/solve/cases.h"
#include "verify/solve/enumerator.h"
#include "verify/trace/clock.h"
#include "verify/trace/threads.h"
#include "verify/trace/tiles.h"

namespace doorbell::verify {
namespace {

using Needs = Collective::Needs;

constexpr size_t kMostArrivals = 1 << 18;
constexpr int64_t kAnyDistance = -(int64_t{1} << 40);

// Barriers get odd numbers, and the accesses between two of them the even one between.
int64_t PointOf(const Access& access) {
  return 2 * access.clock[kSyncPointsBefore].constant().As<int64_t>();
}
int64_t PointOf(const Collective& barrier) {
  return 2 * barrier.clock[kSyncPointsBefore].constant().As<int64_t>() - 1;
}

// The trips of nested loops as one number, which grows as they run.
Expr TripsOf(const std::vector<Variable>& loops) {
  Expr trips;
  for (const Variable& trip : loops) trips = trips * (trip.range().most + 1) + trip;
  return trips;
}

}  // namespace

bool HasPartialBarriers(const Trace& trace) {
  return trace.has_partial_syncs &&
         std::ranges::any_of(trace.collectives(),
                             [](const Collective& c) { return c.needs == Needs::kSomeWarps; });
}

// Runs the warps of one play from barrier to barrier. Throws Obstacle.
class BarrierWalk::Player {
 public:
  Player(BarrierWalk& walk, Play& play) : walk_(walk), play_(play), warps_(walk.warps_) {
    play.knowledge = {Knowledge(walk.warps_)};
  }

  void Run() {
    for (bool has_moved = true; std::exchange(has_moved, false);) {
      for (int warp = 0; warp < walk_.warps_; ++warp) {
        for (; !warps_[warp].waits && !HasEnded(warp); has_moved = true) Arrive(warp);
      }
      for (auto& [number, barrier] : barriers_) has_moved |= OpenIfFull(barrier);
    }
    for (int warp = 0; warp < walk_.warps_; ++warp) {
      if (warps_[warp].waits) Fail(warp, "too few warps may come to");
    }
  }

 private:
  struct Warp {
    int arrivals = 0;
    bool waits = false;
    size_t knowledge = 0;
  };
  struct Comer {
    int warp;
    int arrivals;  // Its own, up to and with this one.
  };
  struct Barrier {
    std::vector<Comer> comers;
    std::vector<Comer> last_comers;
  };

  bool HasEnded(int warp) const {
    return !warps_[warp].waits && warps_[warp].arrivals == std::ssize(play_.warps[warp]);
  }
  Arrival& ArrivalOf(const Comer& comer) { return play_.warps[comer.warp][comer.arrivals - 1]; }

  [[noreturn]] void Fail(int warp, std::string_view problem) {
    const size_t instruction = ArrivalOf({warp, warps_[warp].arrivals}).barrier->instruction;
    throw Obstacle(fmt::format("{} the barrier of warp {} at {}", problem, warp,
                               walk_.trace_.Describe(instruction)));
  }

  void Arrive(int number) {
    Warp& warp = warps_[number];
    const Comer comer{number, ++warp.arrivals};
    Arrival& arrival = ArrivalOf(comer);
    arrival.knowledge = warp.knowledge;
    warp.waits = arrival.barrier->waits;
    Barrier& barrier = barriers_[arrival.number];
    const auto is_past = [&](const Comer& earlier) {
      return earlier.warp == number ||
             play_.knowledge[warp.knowledge][earlier.warp] >= earlier.arrivals;
    };
    if (std::ranges::count(barrier.comers, number, &Comer::warp) > 0 ||
        !std::ranges::all_of(barrier.last_comers, is_past)) {
      Fail(number, "an earlier use may not be over, or too many warps may come, at");
    }
    barrier.comers.push_back(comer);
    if (ArrivalOf(barrier.comers.front()).barrier->threads != arrival.barrier->threads) {
      Fail(number, "another warp gives another size to");
    }
    OpenIfFull(barrier);
  }

  bool OpenIfFull(Barrier& barrier) {
    if (barrier.comers.empty()) return false;
    const Arrival& first = ArrivalOf(barrier.comers.front());
    int64_t needed = first.barrier->threads / kWarpSize;
    for (int warp = 0; warp < walk_.warps_ && first.barrier->threads == 0; ++warp) {
      needed += HasEnded(warp) ? 0 : 1;
    }
    if (std::ssize(barrier.comers) < needed) return false;
    Knowledge pooled(walk_.warps_);
    for (const Comer& comer : barrier.comers) {
      const Arrival& arrival = ArrivalOf(comer);
      std::ranges::transform(pooled, play_.knowledge[arrival.knowledge], pooled.begin(),
                             [](int a, int b) { return std::max(a, b); });
      pooled[comer.warp] = std::max(pooled[comer.warp], comer.arrivals);
      walk_.keeps_in_step_ &= arrival.place == first.place;
    }
    for (const Comer& comer : barrier.comers) {
      if (!ArrivalOf(comer).barrier->waits) continue;
      warps_[comer.warp].waits = false;
      warps_[comer.warp].knowledge = ArrivalOf(comer).knowledge = play_.knowledge.size();
    }
    play_.knowledge.push_back(std::move(pooled));
    barrier.last_comers = std::exchange(barrier.comers, {});
    return true;
  }

  BarrierWalk& walk_;
  Play& play_;
  std::vector<Warp> warps_;
  std::map<int, Barrier> barriers_;
};

BarrierWalk::BarrierWalk(const TracedLaunch& launch)
    : trace_(launch.trace),
      linear_(trace_.threads.ids.Linear(launch.inputs.block)),
      warps_((linear_.Range().most / kWarpSize + 1).As<int>()) {
  for (const Collective& barrier : trace_.collectives()) {
    if (!barrier.IsBarrier()) continue;
    barriers_.push_back(&barrier);
    for (const Variable& loop : barrier.loops) loop_starts_.try_emplace(loop, PointOf(barrier));
  }
  try {
    List();
    for (Play& play : plays_) Player(*this, play).Run();
  } catch (const Obstacle& obstacle) {
    problem_ = obstacle.what();
  }
}

void BarrierWalk::List() {
  const Variable warp("warp", {0, warps_ - 1});
  Substitution first_lane;
  for (const Variable& digit : trace_.threads.thread_digits) {
    first_lane[digit] =
        Expr(warp) * kWarpSize / linear_.CoefficientOf(digit) % (digit.range().most + 1);
  }
  std::set<Variable> outside;  // Such as the block's index, and params.
  for (const Collective* barrier : barriers_) {
    if (!trace_.IsKnown(barrier->guard) || !trace_.IsKnown(barrier->barrier)) {
      throw Obstacle(
          "beside a barrier for part of a block, loaded values may decide who comes to " +
          trace_.Describe(barrier->instruction));
    }
    std::set<Variable> mentioned = barrier->guard.Variables();
    mentioned.merge(barrier->barrier.Variables());
    for (const Variable& own : Joined(barrier->loops, trace_.threads.thread_digits)) {
      mentioned.erase(own);
    }
    outside.merge(mentioned);
  }
  std::map<std::vector<Int>, Play> plays;
  size_t arrivals = 0;
  int64_t budget = kEnumerationBudget;
  for (const Collective* barrier : barriers_) {
    std::vector<Expr> asked = {warp, barrier->barrier.Substitute(first_lane),
                               TripsOf(barrier->loops)};
    asked.insert(asked.end(), outside.begin(), outside.end());
    const auto note = [&](std::span<const Int> values) {
      if (++arrivals > kMostArrivals) return;
      Play& play = plays[{values.begin() + 3, values.end()}];
      play.warps.resize(warps_);
      const auto trips = values[2].As<int64_t>();
      play.warps[values[0].As<size_t>()].push_back(
          {PlaceOf(barrier->loops, trips, PointOf(*barrier)), barrier, values[1].As<int>(), trips});
    };
    if (!Enumerate(barrier->guard.Substitute(first_lane), asked, budget, note) ||
        arrivals > kMostArrivals) {
      throw Obstacle("a kernel with barriers for part of a block has too many to walk, by " +
                     trace_.Describe(barrier->instruction));
    }
  }
  // Where no warp comes to any barrier, nothing is in order.
  if (std::ssize(plays) < CountCases({outside.begin(), outside.end()})) {
    plays_.push_back({std::vector<std::vector<Arrival>>(warps_)});
  }
  for (auto& [values, play] : plays) {
    for (std::vector<Arrival>& own : play.warps) std::ranges::sort(own, {}, &Arrival::place);
    if (plays_.empty() || plays_.back().warps != play.warps) plays_.push_back(std::move(play));
  }
}

BarrierWalk::Loops BarrierWalk::LoopsWithBarriers(const Access& access) const {
  Loops loops = access.loops;
  std::erase_if(loops, [&](const Variable& loop) { return !loop_starts_.contains(loop); });
  return loops;
}

BarrierWalk::Place BarrierWalk::PlaceOf(const Loops& loops, int64_t trips, int64_t point) const {
  Place place(2 * loops.size() + 1, point);
  for (size_t depth = loops.size(); depth-- > 0;) {
    const int64_t extent = loops[depth].range().most.As<int64_t>() + 1;
    place[2 * depth] = loop_starts_.at(loops[depth]);
    place[2 * depth + 1] = trips % extent;
    trips /= extent;
  }
  return place;
}

std::vector<int64_t> BarrierWalk::TripsMade(const Access& access,
                                            const std::vector<Arrival>& arrivals) const {
  const Loops loops = LoopsWithBarriers(access);
  const auto all = CountCases(loops).As<int64_t>();
  std::vector<int64_t> made = {0};
  for (const Arrival& arrival : arrivals) {
    int64_t trips = made.back();
    while (trips < all && PlaceOf(loops, trips, PointOf(access)) < arrival.place) ++trips;
    made.push_back(trips);
  }
  return made;
}

// In a loop, only the trips in which the second's warp comes to a barrier are looked at.
const BarrierWalk::Distances& BarrierWalk::DistancesOf(const Access& first,
                                                       const Access& second) const {
  const Loops first_loops = LoopsWithBarriers(first);
  const Loops loops = LoopsWithBarriers(second);
  Distances& distances = distances_[{PointOf(first), first_loops, PointOf(second), loops}];
  if (!distances.empty()) return distances;
  distances.assign(warps_, std::vector(warps_, kAnyDistance));
  const auto all = CountCases(first_loops).As<int64_t>();
  for (const Play& play : plays_) {
    std::vector<std::vector<int64_t>> made;
    for (const std::vector<Arrival>& own : play.warps) made.push_back(TripsMade(first, own));
    const auto take_in = [&](int warp, int64_t trips) {
      const std::vector<Arrival>& own = play.warps[warp];
      const auto next = std::ranges::lower_bound(own, PlaceOf(loops, trips, PointOf(second)), {},
                                                 &Arrival::place);
      const Knowledge& past = play.knowledge[next == own.begin() ? 0 : std::prev(next)->knowledge];
      for (int source = 0; source < warps_; ++source) {
        const int64_t ordered = made[source][past[source]];
        int64_t& distance = distances[warp][source];
        if (ordered < all) distance = std::max(distance, trips - ordered + 1);
      }
    };
    for (int warp = 0; warp < warps_; ++warp) {
      if (loops.empty()) take_in(warp, 0);
      for (const Arrival& arrival : play.warps[warp]) {
        if (!loops.empty() && arrival.barrier->loops == loops) take_in(warp, arrival.trips);
      }
    }
  }
  return distances;
}

Expr BarrierWalk::Precedes(const Access& first, const Naming& first_thread, const Access& second,
                           const Naming& second_thread) const {
  if (problem_) return 0;
  const Distances& distances = DistancesOf(first, second);
  std::map<std::pair<int64_t, uint32_t>, uint32_t> hearers;  // By a distance and the warps at it.
  for (int warp = 0; warp < warps_; ++warp) {
    std::map<int64_t, uint32_t> sources;
    for (int source = 0; source < warps_; ++source) {
      sources[distances[warp][source]] |= 1U << source;
    }
    for (const auto& [distance, warps] : sources) hearers[{distance, warps}] |= 1U << warp;
  }
  const Loops loops = LoopsWithBarriers(second);
  const Expr ahead =
      second_thread(TripsOf(loops)) - first_thread(TripsOf(LoopsWithBarriers(first)));
  const Expr first_warp = first_thread(linear_ / kWarpSize);
  const Expr second_warp = second_thread(linear_ / kWarpSize);
  std::vector<Expr> ways;
  ways.reserve(hearers.size());
  for (const auto& [heard, warps] : hearers) {
    ways.push_back(All({HasBit(heard.second, first_warp), HasBit(warps, second_warp),
                        LessEqual(heard.first, ahead)}));
  }
  std::vector<Expr> is_looked_at = {loops.empty()};
  for (const Collective* barrier : barriers_) {
    if (barrier->loops == loops) is_looked_at.push_back(second_thread(barrier->guard));
  }
  return All({Not(Equal(first_warp, second_warp)), Any(is_looked_at), Any(ways)});
}

}  // namespace doorbell::verify
