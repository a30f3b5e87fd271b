#include "verify/exec/lost_bounds.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "verify/exec/cycles.h"
#include "verify/exec/steps.h"
#include "verify/solve/atoms.h"
#include "verify/trace/words.h"

namespace doorbell::verify {
namespace {

constexpr size_t kShadowLimit = 8;
// A value with more, such as a hash, would only tire the solver.
constexpr size_t kAtomLimit = 200;

Int SpanOf(const Interval& range) { return range.most - range.least; }

// Whether it has a product of two whole words, as a hash does.
bool MultipliesWords(const Expr& value) {
  const auto is_wide = [](const AtomPtr& factor) { return SpanOf(factor->range) >= INT32_MAX; };
  return std::ranges::any_of(SumsIn(value), [&](const Expr& sum) {
    return std::ranges::any_of(sum.terms(), [&](const Term& term) {
      return std::ranges::count_if(term.factors, is_wide) > 1;
    });
  });
}

class BoundGuesser {
 public:
  BoundGuesser(const Induction& induction, const Expr& repeats, const Variable& trip,
               const Entrants& entrants)
      : induction_(induction),
        repeats_(repeats),
        trip_(trip),
        entrants_(entrants),
        lost_(induction.LostValues(repeats)) {}

  std::vector<Shadow> Guess() && {
    for (const Induction::Lost& lost : lost_) {
      if (shadows_.size() < kShadowLimit && !IsAnything(lost)) shadows_.push_back(ShadowOf(lost));
    }
    for (Shadow& shadow : shadows_) {
      AddPlain(shadow);
      AddTests(shadow, repeats_, /*spares_first=*/true);
      AddTests(shadow, shadow.lost.after, /*spares_first=*/false);
      if (!shadow.step) AddAlternatives(shadow);
      for (const Shadow& other : shadows_) AddRelations(shadow, other);
    }
    return std::move(shadows_);
  }

 private:
  // Whether a whole word of data, such as a float, goes into it untested.
  bool IsAnything(const Induction::Lost& lost) const {
    if (lost.after.Atoms().size() > kAtomLimit || MultipliesWords(lost.after)) return true;
    if (lost.high || SpanOf(lost.after.Range()) <= INT32_MAX) return false;
    const std::set<Variable> tested = repeats_.Variables();
    return std::ranges::any_of(IngredientsOf(lost.after), [&](const Variable& input) {
      const auto holds_input = [&](const Induction::Lost& other) { return other.before == input; };
      return SpanOf(input.range()) >= UINT32_MAX && !induction_.HasForms(input) &&
             !tested.contains(input) && std::ranges::none_of(lost_, holds_input);
    });
  }

  Shadow ShadowOf(const Induction::Lost& lost) const {
    Shadow shadow{lost,
                  {fmt::format("shadow {}", shadows_.size()), {-Int::Pow2(70), Int::Pow2(70)}}};
    const Interval first = lost.first.Range();
    shadow.is_signed = first.least < 0 || first.most <= INT32_MAX || first.most > UINT32_MAX;
    shadow.base = lost.high ? lost.first : 0;
    shadow.first = lost.high ? 0 : shadow.Read(lost.first);
    const Expr step =
        lost.high ? lost.after - lost.before : StepOf(induction_.VariableOf(lost.low), lost.after);
    if (SpanOf(StepIn(shadow, step).Range()) < Int::Pow2(lost.high ? 40 : 31)) {
      shadow.step = step;
      shadow.stride = std::max<Int>(StrideOf(StepIn(shadow, step)), 1);
    }
    return shadow;
  }

  Expr StepIn(const Shadow& shadow, const Expr& step) const {
    return WrappedSigned(induction_.In(step, trip_), shadow.bits());
  }

  static void Add(Shadow& shadow, Shadow::Limit bound) {
    const auto is_same = [&](const Shadow::Limit& other) {
      return other.is_floor == bound.is_floor && other.value == bound.value;
    };
    if (std::ranges::none_of(shadow.bounds, is_same)) shadow.bounds.push_back(std::move(bound));
  }

  static void AddBoth(Shadow& shadow, const Expr& value, bool spares_first = false) {
    for (const bool is_floor : {true, false}) Add(shadow, {is_floor, value, spares_first});
  }

  // On either side of `value`, strictly or not.
  static void AddAround(Shadow& shadow, const Expr& value) {
    AddBoth(shadow, value);
    Add(shadow, {true, value + 1});
    Add(shadow, {false, value - 1});
  }

  void AddPlain(Shadow& shadow) const {
    AddBoth(shadow, shadow.first);
    if (shadow.step) {
      const auto [least, most] = StepIn(shadow, *shadow.step).Range();
      Add(shadow, {true, shadow.first + Expr(trip_) * least});
      Add(shadow, {false, shadow.first + Expr(trip_) * most});
      // The range is too wide where the pieces of an unrolled inner loop add up to the step.
      if (const std::vector<Int> seen = entrants_.Samples(StepIn(shadow, *shadow.step));
          !seen.empty()) {
        Add(shadow, {true, shadow.first + Expr(trip_) * std::ranges::min(seen)});
        Add(shadow, {false, shadow.first + Expr(trip_) * std::ranges::max(seen)});
      }
    }
    if (shadow.lost.high) return;
    for (const int least : {-1, 0, 1}) Add(shadow, {true, least});
    if (shadow.step) return;
    Add(shadow, {true, shadow.is_signed ? INT32_MIN : 0});
    Add(shadow, {false, shadow.is_signed ? Int(INT32_MAX) : Int(UINT32_MAX)});
    for (const Int modulus : ModuliIn(shadow.lost.after)) Add(shadow, {false, modulus - 1});
  }

  // What the tests in `expr` compare the value with, before the trip or after it.
  void AddTests(Shadow& shadow, const Expr& expr, bool spares_first) const {
    for (const AtomPtr& atom : expr.Atoms()) {
      if (atom->kind != Atom::Kind::kIsNegative && atom->kind != Atom::Kind::kIsZero) continue;
      for (const Expr& own : {shadow.lost.after, shadow.lost.before}) {
        for (const int sign : {1, -1}) {
          const Expr other = Reduced(own - atom->operands[0] * sign, shadow.bits());
          if (other.terms().size() >= atom->operands[0].terms().size()) continue;
          AddLimit(shadow, other, own == shadow.lost.before, spares_first);
        }
      }
    }
  }

  void AddLimit(Shadow& shadow, const Expr& limit, bool precedes_step, bool spares_first) const {
    const Expr value =
        shadow.Read(entrants_.Related(induction_.In(limit, Expr(trip_) - 1) - shadow.base));
    const bool is_known = induction_.HasForms(limit);
    const Interval range = value.Range();
    if (!is_known && SpanOf(range) > INT32_MAX) return;
    const Expr floor = is_known ? value : range.least;
    const Expr ceiling = is_known ? value : range.most;
    for (const int inside : {1, 0}) {
      Add(shadow, {true, floor + inside, spares_first && inside == 0});
      Add(shadow, {false, ceiling - inside, spares_first && inside == 0});
    }
    if (!precedes_step || !shadow.step) return;
    // A value that passes the test then moves on by a step.
    const Interval step = StepIn(shadow, *shadow.step).Range();
    for (const int inside : {1, 0}) {
      Add(shadow, {true, floor + inside + step.least});
      Add(shadow, {false, ceiling - inside + step.most});
    }
  }

  // The values that the trip may give it, as the index of a new maximum.
  void AddAlternatives(Shadow& shadow) const {
    Interval hull = shadow.first.Range();
    std::vector<Expr> known;
    for (const Expr& alternative : AlternativesOf(shadow.lost.after)) {
      const Expr value = shadow.Read(induction_.In(alternative, Expr(trip_) - 1) - shadow.base);
      const auto [least, most] = value.Range();
      if (most - least <= INT32_MAX) {
        hull = {std::min(hull.least, least), std::max(hull.most, most)};
      }
      if (induction_.HasForms(alternative)) known.push_back(value);
    }
    Add(shadow, {true, hull.least});
    Add(shadow, {false, hull.most});
    for (const Expr& value : known) {
      const auto exceeds = [&](const Expr& other) { return (other - value).Range().least > 0; };
      if (std::ranges::none_of(known, exceeds)) Add(shadow, {false, value, /*spares_first=*/true});
    }
  }

  void AddRelations(Shadow& shadow, const Shadow& other) const {
    if (&other == &shadow || shadow.lost.high || other.lost.high) return;
    const bool is_earlier = &other < &shadow;
    if (AreCompared(shadow, other)) {
      AddAround(shadow, other.first);
      if (is_earlier) AddAround(shadow, other.name);
      // A search may keep a start and a length, whose sum never grows.
      if (is_earlier) AddBoth(shadow, shadow.first + other.first - other.name);
    }
    if (!is_earlier || !shadow.step || !other.step) return;
    // In a merge, one of two indices moves in each trip. An index and a pointer may move together.
    for (const int sign : {1, -1}) {
      const Expr gone = (Expr(other.name) - other.first) * sign;
      const Expr together = shadow.step->Evaluate() + other.step->Evaluate() * sign;
      AddBoth(shadow, shadow.first + together * trip_ - gone);
    }
  }

  // Whether one goes into the other, or a test of the loop has both.
  bool AreCompared(const Shadow& a, const Shadow& b) const {
    const Variable& x = induction_.VariableOf(a.lost.low);
    const Variable& y = induction_.VariableOf(b.lost.low);
    const std::set<Variable> tested = repeats_.Variables();
    return (tested.contains(x) && tested.contains(y)) || IngredientsOf(a.lost.after).contains(y) ||
           IngredientsOf(b.lost.after).contains(x);
  }

  const Induction& induction_;
  const Expr& repeats_;
  const Variable& trip_;
  const Entrants& entrants_;
  const std::vector<Induction::Lost> lost_;
  std::vector<Shadow> shadows_;
};

}  // namespace

Expr Shadow::Read(const Expr& word) const {
  return is_signed || lost.high ? WrappedSigned(word, bits()) : Wrapped(word, bits());
}

std::vector<Shadow> GuessBounds(const Induction& induction, const Expr& repeats,
                                const Variable& trip, const Entrants& entrants) {
  return BoundGuesser(induction, repeats, trip, entrants).Guess();
}

}  // namespace doorbell::verify
