#include "verify/exec/trip_count.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "verify/trace/remainders.h"
#include "verify/trace/words.h"

namespace doorbell::verify {
namespace {

// The guess that the loop is left in the first trip k with `gap - k * pace <= 0`.
struct Approach {
  Expr gap;
  Expr pace;

  friend bool operator==(const Approach&, const Approach&) = default;
};

class TripCounter {
 public:
  TripCounter(const Induction& induction, const Expr& repeats, const Entrants& entrants,
              const OpaqueValues& opaque)
      : induction_(induction), repeats_(repeats), entrants_(entrants), opaque_(opaque) {}

  TripCount Count() const {
    if (entrants_.RuleOut(RepeatsIn(0))) return Exactly(TripCount::AtMost(0, 0));
    std::optional<TripCount> bound;
    for (const Approach& approach : Approaches()) {
      const std::optional<TripCount> count = Confirmed(approach);
      if (!count) continue;
      if (IsExact(*count)) return Exactly(*count);
      const bool is_first = !bound;
      bound = is_first ? *count : TripCount::Sooner(*bound, *count);
      if (!is_first && IsExact(*bound)) return Exactly(*bound);
    }
    return bound.value_or(TripCount::Unbounded(induction_));
  }

 private:
  static TripCount Exactly(TripCount count) {
    count.is_exact = true;
    return count;
  }

  Expr RepeatsIn(const Expr& trip) const { return induction_.In(repeats_, trip); }

  std::vector<Approach> Approaches() const {
    std::vector<Approach> approaches;
    for (const AtomPtr& atom : repeats_.Atoms()) {
      if (atom->kind != Atom::Kind::kIsNegative && atom->kind != Atom::Kind::kIsZero) continue;
      std::optional<Approach> approach = ApproachOf(*atom);
      if (approach && std::ranges::count(approaches, *approach) == 0) {
        approaches.push_back(std::move(*approach));
      }
    }
    return approaches;
  }

  // What is new in each trip, such as an end that is loaded again, is taken at its worst.
  std::optional<Approach> ApproachOf(const Atom& test) const {
    std::vector<Term> open_terms = test.operands[0].terms();
    std::erase_if(open_terms, [&](const Term& term) { return induction_.HasForms({0, {term}}); });
    const Expr open(0, std::move(open_terms));
    const Expr line = test.operands[0] - open;
    const Expr at_first = entrants_.Related(induction_.In(line, 0));
    Expr slope = Reduced(entrants_.Related(induction_.In(line, 1)) - at_first, 64);
    if (!slope.IsConstant()) slope = Reduced(slope, 32);
    if (slope.Is(0)) return std::nullopt;
    if (entrants_.AllHave(Less(0, slope))) return Approach{-at_first - open.Range().least, slope};
    if (!entrants_.AllHave(Less(slope, 0))) return std::nullopt;
    // A test of the sign flips on reaching 0 from below, but only on passing it from above.
    const int beyond = test.kind == Atom::Kind::kIsNegative ? 1 : 0;
    return Approach{at_first + open.Range().most + beyond, -slope};
  }

  // The count that `approach` gives, if no thread goes round in its last trip.
  std::optional<TripCount> Confirmed(const Approach& approach) const {
    const Expr gap = approach.gap;
    const Expr pace = approach.pace;
    // A loop's test is mostly made before its first trip too.
    const bool starts_within = entrants_.AllHave(Less(-pace, gap));
    const Expr steps =
        pace.IsConstant() ? CoarseQuotient(gap - 1, pace.constant()) + 1 : CeilDiv(gap, pace);
    const Expr last = starts_within ? steps : Max(steps, 0);
    const auto includes = [=](const Expr& trip) {
      const Expr is_short = IsBelowZero((trip - 1) * pace - gap);
      return starts_within ? is_short : Any({Equal(trip, 0), is_short});
    };
    const Variable trip("some trip", {0, std::max<Int>(last.Range().most, 0)});
    const Expr overruns =
        pace.IsConstant() ? RepeatsIn(last)
                          : All({includes(trip), Not(includes(Expr(trip) + 1)), RepeatsIn(trip)});
    if (!entrants_.RuleOut(overruns)) return std::nullopt;
    const auto [least, most] = entrants_.RangeOf(last);
    if (least == most || most <= 0) {
      return TripCount::AtMost(std::max<Int>(most, 0), std::max<Int>(most, 0));
    }
    TripCount count = TripCount::AtMost(last, most);
    // The division may have shown that lanes which start apart still leave together.
    if (opaque_.WhoShares(includes(trip)) >= opaque_.WhoShares(last)) count.includes = includes;
    return count;
  }

  bool IsExact(const TripCount& count) const {
    const Variable trip("some trip", {1, std::max<Int>(count.most, 1)});
    return entrants_.RuleOut(All({count.includes(trip), Not(RepeatsIn(Expr(trip) - 1))}));
  }

  const Induction& induction_;
  const Expr& repeats_;
  const Entrants& entrants_;
  const OpaqueValues& opaque_;
};

}  // namespace

TripCount TripCount::AtMost(const Expr& last, Int most) {
  return {.last = last, .most = most, .includes = [last](const Expr& trip) {
            return LessEqual(trip, last);
          }};
}

TripCount TripCount::Sooner(const TripCount& a, const TripCount& b) {
  TripCount both = AtMost(Min(a.last, b.last), std::min(a.most, b.most));
  both.includes = [a, b](const Expr& trip) { return All({a.includes(trip), b.includes(trip)}); };
  return both;
}

TripCount TripCount::Unbounded(const Induction& induction) {
  const Int enough = 3 * induction.period();
  TripCount count = AtMost(enough, enough);
  count.is_bounded = false;
  return count;
}

TripCount CountTrips(const Induction& induction, const Expr& repeats, const Entrants& entrants,
                     const OpaqueValues& opaque) {
  return TripCounter(induction, repeats, entrants, opaque).Count();
}

}  // namespace doorbell::verify
