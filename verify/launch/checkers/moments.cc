#include "verify/launch/checkers/moments.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "program/target/target.h"
#include "verify/launch/checkers/guards.h"
#include "verify/solve/solver.h"
#include "verify/solve/strides.h"
#include "verify/trace/clock.h"
#include "verify/trace/second_thread.h"
#include "verify/trace/threads.h"
#include "verify/trace/trace.h"

namespace doorbell::verify {
namespace {

// The stages of a pipeline that are looked for.
constexpr int kLongestPeriod = 8;
// Trips are told apart only while the accesses of a loop, times its classes of trips, are so few.
constexpr int kVisitLimit = 4096;

Readings ReadingsOf(const Expr& count) {
  return {count.Range(), count.constant(), (count - count.constant()).CommonDivisor()};
}

// The trips that are `residue` modulo `period`.
Expr TripsOf(const Variable& trip, Int period, Int residue) {
  const Variable round("round of " + trip.name(), {0, (trip.range().most - residue) / period});
  return Expr(round) * period + residue;
}

// After how many trips the offsets repeat: at worst, all of them.
Int PeriodOf(const Variable& trip, const std::set<Expr, ExprOrder>& offsets) {
  const Int trips = trip.range().most + 1;
  for (Int period = 1; period < trips && period <= kLongestPeriod; period += 1) {
    const Variable round("round of " + trip.name(), {0, trips / period});
    const auto repeats = [&](const Expr& offset) {
      return !MentionsAny(offset.Substitute({{trip, Expr(round) * period}}), {round});
    };
    if (std::ranges::all_of(offsets, repeats)) return period;
  }
  return trips;
}

// For each trip that moves a clock. It is only a choice of how finely to look.
std::map<Variable, Int> PeriodsOf(const std::vector<const Access*>& accesses,
                                  const std::set<Variable>& timed) {
  std::map<Variable, std::set<Expr, ExprOrder>> offsets;
  std::map<Variable, Int> counts;
  for (const Access* access : accesses) {
    for (const Variable& trip : access->loops) {
      if (!timed.contains(trip)) continue;
      offsets[trip].insert(access->offset - access->offset.constant());
      counts[trip] += 1;
    }
  }
  std::map<Variable, Int> periods;
  for (const Access* access : accesses) {
    Int classes = 1;
    for (const Variable& trip : access->loops) {
      if (!timed.contains(trip)) continue;
      const auto [entry, is_new] = periods.try_emplace(trip, 1);
      if (is_new) {
        const Int period = PeriodOf(trip, offsets.at(trip));
        if (period <= kVisitLimit / (classes * counts.at(trip))) entry->second = period;
      }
      classes *= entry->second;
    }
  }
  return periods;
}

std::set<Variable> VariablesOfClocks(const std::vector<const Access*>& accesses) {
  std::set<Variable> timed;
  for (const Access* access : accesses) {
    for (const auto& [counter, count] : access->clock.readings()) timed.merge(count.Variables());
  }
  return timed;
}

// With no trips told apart yet.
std::vector<Moment> ByTime(const HappensBefore& order, const std::vector<const Access*>& accesses,
                           const std::set<Variable>& timed) {
  std::vector<Moment> moments;
  std::map<Expr, Expr, ExprOrder> loosened;
  for (const Access* access : accesses) {
    const auto [entry, is_new] = loosened.try_emplace(access->guard);
    Expr& when = entry->second;
    if (is_new) when = Loosened(access->guard, [&](auto& v) { return timed.contains(v); });
    const auto same = std::find_if(moments.rbegin(), moments.rend(), [&](const Moment& moment) {
      return moment.when == when && order.HaveOneTime(moment.sample(), *access);
    });
    (same != moments.rend() ? *same : moments.emplace_back(Moment{.when = when}))
        .accesses.push_back(access);
  }
  return moments;
}

void ReadClock(Moment& moment) {
  const auto count = [&](const Counter& counter) {
    return moment.sample().clock[counter].Substitute(moment.trips);
  };
  moment.phase = ReadingsOf(count(kPhase));
  moment.warp_phase = ReadingsOf(count(kWarpPhase));
  moment.copies_closed = count(kCopiesClosed).Range();
  moment.copies_done =
      std::min(count(kCopiesLanded).Range().least, count(kCopiesPublished).Range().least);
}

// Adds a moment for each class of the trips of `whole`, from its loop at `depth` inwards.
void AddClasses(Moment whole, size_t depth, const std::map<Variable, Int>& periods,
                std::vector<Moment>& moments) {
  if (depth == whole.sample().loops.size()) {
    ReadClock(whole);
    return moments.push_back(std::move(whole));
  }
  const Variable& trip = whole.sample().loops[depth];
  const auto found = periods.find(trip);
  if (found == periods.end() || found->second == 1) {
    return AddClasses(std::move(whole), depth + 1, periods, moments);
  }
  for (Int residue = 0; residue < found->second; residue += 1) {
    Moment part = whole;
    part.trips[trip] = TripsOf(trip, found->second, residue);
    if (whole.when.Substitute(part.trips).Is(0)) continue;
    part.when = All({whole.when, Equal(Expr(trip) % found->second, residue)});
    AddClasses(std::move(part), depth + 1, periods, moments);
  }
}

bool IsSurelyBefore(const HappensBefore& order, const Moment& first, const Moment& second) {
  return first.phase.range.most < second.phase.range.least && order.StaysWithBlock(first.sample());
}

}  // namespace

bool Readings::MayEqual(const Readings& other) const {
  if (!range.Meets(other.range)) return false;
  const Int common = Gcd(step, other.step);
  return common == 0 || (some - other.some) % common == 0;
}

std::vector<Moment> MomentsOf(const HappensBefore& order,
                              const std::vector<const Access*>& accesses) {
  const std::set<Variable> timed = VariablesOfClocks(accesses);
  const std::map<Variable, Int> periods = PeriodsOf(accesses, timed);
  std::vector<Moment> moments;
  for (Moment& whole : ByTime(order, accesses, timed)) {
    AddClasses(std::move(whole), 0, periods, moments);
  }
  return moments;
}

bool ArePlainlyOrdered(const HappensBefore& order, const Moment& first, const Moment& second,
                       Within within) {
  const Access& a = first.sample();
  const Access& b = second.sample();
  if (IsSurelyBefore(order, second, first)) return true;
  if (a.IsAsync()) {
    return order.block_publishes_alike() && first.copies_closed.most < second.copies_done;
  }
  if (within == Within::kThread || IsSurelyBefore(order, first, second)) return true;
  if (order.StaysWithBlock(a) && order.StaysWithBlock(b) && !first.phase.MayEqual(second.phase)) {
    return true;
  }
  return within == Within::kWarp && order.StaysWithWarp(a) && order.StaysWithWarp(b) &&
         !first.warp_phase.MayEqual(second.warp_phase);
}

bool AreOrdered(const TracedLaunch& launch, const HappensBefore& order, const Moment& first,
                const Access& a, const Moment& second, const Access& b, Within within,
                const Proof& proof) {
  if (ArePlainlyOrdered(order, first, second, within)) return true;
  const Threads& threads = launch.trace.threads;
  SecondThread other(launch.trace, Joined(b.loops, threads.thread_digits), SharedBy::kAll);
  const Expr thread = threads.ids.Linear(launch.inputs.block);
  const Expr group = within == Within::kThread ? thread
                     : within == Within::kWarp ? thread / kWarpSize
                                               : 0;
  return proof.solver().IsPlainlyImpossible(
      All({proof.iterations().reached, first.when, other(second.when), Equal(group, other(group)),
           order.Unordered(a, a.IsAsync(), b, other)}));
}

}  // namespace doorbell::verify
