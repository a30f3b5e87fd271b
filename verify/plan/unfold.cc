#include "verify/plan/unfold.h"
#include "base/diagnostic.h"
#include "base/int.h"
#include "program/argument.h"
#include "program/expr/expr.h"
#include "program/obligation_kind.h"

#include <algorithm>
#include <span>

namespace doorbell::verify {
namespace {

using schedule::Segment;

struct Scope {
  Place place;
  Substitution trips;  // Each source counter, in terms of the repeats' counters.
};

class Unfolder {
 public:
  Unfolder(const Program& program, std::span<const std::vector<Segment>> cuts, Prover& prover)
      : program_(program), cuts_(cuts), prover_(prover) {}

  std::vector<Instance> Run() {
    Walk(program_.body, {});
    return std::move(instances_);
  }

 private:
  void Walk(const Block& block, const Scope& scope) {
    for (const Statement& statement : block) {
      std::visit([&](const auto& s) { Walk(s, scope); }, statement);
    }
  }

  // `value` must be `first` in every iteration.
  void ExpectSteady(const Expr& value, const Expr& first, const Place& place,
                    const std::string& what) {
    prover_.Decide(
        ObligationKind::kShape, place, Not(Between(first, value, first)),
        [&](const Assignment& values) {
          return fmt::format(
              "{} is {}, not {} as before, and a loop nest is unrolled into at most {} copies",
              what, value.Evaluate(values), first.Evaluate(values), kUnrollLimit);
        });
  }

  // The value in the first iteration, which must be the value in all, whatever the params.
  Int Steady(const Expr& source, const Scope& scope, const Location& location,
             const std::string& what) {
    const Expr value = source.Substitute(scope.trips);
    Place place = scope.place;
    place.location = location;
    ExpectSteady(value, value.Evaluate(), place, what);
    return value.Evaluate();
  }

  void Walk(const Branch& branch, const Scope& scope) {
    Walk(Steady(branch.condition, scope, branch.location, "the condition") != 0 ? branch.if_true
                                                                                : branch.if_false,
         scope);
  }

  void Walk(const Launch& launch, const Scope& scope) {
    Instance instance{.place = scope.place, .site = launch.site, .image = launch.image};
    const Site& site = program_.sites[launch.site];
    const Location& location = instance.place.location = site.location;
    instance.place.context = scope.place.context.In(program_.entries[site.entry]);
    instance.place.assumptions = site.assumptions;
    for (size_t axis = 0; axis < 3; ++axis) {
      const Expr extent = launch.grid[axis].Substitute(scope.trips);
      instance.grid[axis] = AtIteration(extent);
      ExpectSteady(extent, instance.grid[axis], instance.place,
                   fmt::format("grid.{}", "xyz"[axis]));
      instance.block[axis] =
          Steady(launch.block[axis], scope, location, fmt::format("block.{}", "xyz"[axis]));
    }
    if (IsSent(instance.grid).Is(0)) return;
    instance.dynamic_shared_bytes =
        Steady(launch.shared_bytes, scope, location, "the size of dynamic shared memory");
    instance.arguments = Substituted(launch.arguments, scope.trips);
    instances_.push_back(std::move(instance));
  }

  void Walk(const Loop& loop, const Scope& scope) {
    const Int trips = Steady(loop.trips, scope, loop.location, "the trip count");
    if (cuts_.empty() || !AddsUpTo(cuts_.front(), trips)) {
      return prover_.Refuted(ObligationKind::kShape, {loop.location},
                             fmt::format("the schedule does not make this loop's {} trips", trips));
    }
    const std::vector<Segment>& cut = cuts_.front();
    cuts_ = cuts_.subspan(1);
    Int first_trip = 0;
    for (const Segment& segment : cut) {
      WalkSegment(loop, segment, first_trip, scope);
      first_trip += segment.count * segment.period;
    }
  }

  static bool AddsUpTo(const std::vector<Segment>& cut, Int trips) {
    for (const auto& [count, period] : cut) {
      if (count < 1 || period < 0 || period > kUnrollLimit) return false;
      trips += -count * period;
    }
    return trips == 0;
  }

  void WalkSegment(const Loop& loop, const Segment& segment, Int first_trip, const Scope& outer) {
    const Variable counter = RepeatCounter(outer.place.context.counters.size(), segment.count);
    const size_t first = instances_.size();
    for (Int phase = 0; phase < segment.period; phase += 1) {
      Scope scope = outer;
      const Expr trip = scope.trips[loop.counter] =
          Expr(counter) * segment.period + first_trip + phase;
      scope.place.trips.push_back(trip);
      scope.place.context.loops.push_back(
          {loop.variable.name, loop.variable.value.Substitute(scope.trips)});
      if (segment.count > 1) scope.place.context.counters.push_back(counter);
      Walk(loop.body, scope);
    }
    for (size_t i = first; i < instances_.size() && segment.count > 1; ++i) {
      std::vector<RepeatSpan>& repeats = instances_[i].repeats;
      repeats.insert(repeats.begin(), {first, instances_.size() - 1, segment.count});
    }
  }

  const Program& program_;
  std::span<const std::vector<Segment>> cuts_;
  Prover& prover_;
  std::vector<Instance> instances_;
};

}  // namespace

std::vector<Instance> Unfold(const Program& program, const std::vector<std::vector<Segment>>& cuts,
                             Prover& prover) {
  return Unfolder(program, cuts, prover).Run();
}

}  // namespace doorbell::verify
