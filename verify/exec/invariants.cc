#include "verify/exec/invariants.h"

#include <algorithm>
#include <set>
#include <utility>

#include "verify/solve/bisect.h"
#include "verify/trace/words.h"

namespace doorbell::verify {
namespace {

using Limit = Shadow::Limit;

constexpr int kRoundLimit = 80;

// A shadow as `origin + stride * v`, with v in `range`.
struct Layout {
  Expr origin;
  Interval range;
};

// `names` gives the trip and the earlier shadows. The shadow must have a floor and a ceiling.
Layout LayoutOf(const Shadow& shadow, const Substitution& names) {
  const auto from = [&](const Expr& origin) {
    Interval range = shadow.name.range();
    for (const Limit& bound : shadow.bounds) {
      const auto [least, most] = (bound.value.Substitute(names) - origin).Range();
      if (bound.is_floor) range.least = std::max(range.least, least);
      if (!bound.is_floor) range.most = std::min(range.most, most);
    }
    const Int least = CeilDiv(range.least, shadow.stride);
    // The range is empty only if no thread enters the loop.
    return Layout{origin, {least, std::max(least, range.most / shadow.stride)}};
  };
  Layout moved = from(shadow.first);
  if (shadow.stride > 1) return moved;
  Layout whole = from(0);
  const auto span = [](const Layout& layout) { return layout.range.most - layout.range.least; };
  return span(moved) < span(whole) ? moved : whole;
}

// Of bounds that differ only by a number, the tightest.
std::vector<Limit> Tightest(const std::vector<Limit>& bounds) {
  std::vector<Limit> tightest;
  for (const Limit& bound : bounds) {
    const auto like = std::ranges::find_if(tightest, [&](const Limit& other) {
      return other.is_floor == bound.is_floor && other.value.terms() == bound.value.terms();
    });
    if (like == tightest.end()) {
      tightest.push_back(bound);
    } else if (bound.Slack(like->value).constant() < 0) {
      *like = bound;
    }
  }
  return tightest;
}

Expr Keeps(const Shadow& shadow, const Limit& bound, const Substitution& names) {
  return LessEqual(0, bound.Slack(shadow.name).Substitute(names));
}

Expr KeepsAll(const Shadow& shadow, const Substitution& names) {
  std::vector<Expr> kept;
  for (const Limit& bound : Tightest(shadow.bounds)) kept.push_back(Keeps(shadow, bound, names));
  return All(kept);
}

// Drops the guesses that cannot be shown by induction.
class Sieve {
 public:
  Sieve(std::vector<Shadow>& shadows, const Variable& trip, const Induction& induction,
        const Expr& repeats, const Entrants& entrants, const TripCount& count)
      : shadows_(shadows),
        trip_(trip),
        induction_(induction),
        repeats_(repeats),
        entrants_(entrants),
        count_(count) {}

  void CheckFirstTrip() {
    Substitution names = {{trip_, 0}};
    for (const Shadow& shadow : shadows_) names[shadow.name] = shadow.first;
    for (Shadow& shadow : shadows_) {
      std::vector<Limit> spared;
      Answer broken;
      while ((broken = entrants_.Find(Not(KeepsAll(shadow, names)))).status == Answer::kFound) {
        const std::vector<Limit> dropped = DropBroken(shadow, names, broken.values);
        if (dropped.empty()) break;
        for (const Limit& bound : dropped) {
          if (!bound.spares_first) continue;
          spared.push_back(
              {bound.is_floor, (bound.is_floor ? Min : Max)(bound.value, shadow.first)});
        }
      }
      shadow.bounds.insert(shadow.bounds.end(), spared.begin(), spared.end());
      if (broken.status != Answer::kNone) shadow.bounds.clear();
    }
  }

  void CheckLaterTrips() {
    for (int round = 0; round < kRoundLimit; ++round) {
      DropUnbounded();
      if (!BreakSome()) return;
    }
    shadows_.clear();
  }

  void DropMentions(const Variable& name) {
    for (Shadow& shadow : shadows_) {
      std::erase_if(shadow.bounds,
                    [&](const Limit& bound) { return bound.value.Variables().contains(name); });
    }
  }

  // Each bound that is left costs every later query something.
  void DropImplied() {
    const Top top = SomeTop();
    std::vector<Expr> given = {count_.includes(top.trip)};
    for (Shadow& shadow : shadows_) {
      shadow.bounds = Tightest(shadow.bounds);
      for (size_t i = shadow.bounds.size(); i-- > 0;) {
        // The layout's range may rest on a bound that it implies.
        const Expr kept = Keeps(shadow, shadow.bounds[i], top.names);
        Shadow others = shadow;
        others.bounds.erase(others.bounds.begin() + static_cast<int>(i));
        if (kept.Is(1) || LayoutOf(others, top.names).range != LayoutOf(shadow, top.names).range) {
          continue;
        }
        if (entrants_.RuleOut(All({All(given), KeepsAll(others, top.names), Not(kept)}))) {
          shadow = std::move(others);
        }
      }
      given.push_back(KeepsAll(shadow, top.names));
    }
  }

 private:
  // The top of some trip, with each shadow anywhere in its layout.
  struct Top {
    Variable trip;
    Substitution names;
    Substitution registers;  // For the trial's variables.
  };

  Top SomeTop() const {
    Top top{{"some trip", {0, count_.most}}};
    top.names[trip_] = top.trip;
    for (const Shadow& shadow : shadows_) {
      const Layout layout = LayoutOf(shadow, top.names);
      const Variable part("some " + shadow.name.name(), layout.range);
      const Expr whole =
          shadow.base + (top.names[shadow.name] = layout.origin + part * shadow.stride);
      top.registers[induction_.VariableOf(shadow.lost.low)] = Wrapped(whole, 32);
      if (shadow.lost.high) {
        top.registers[induction_.VariableOf(*shadow.lost.high)] =
            Wrapped(whole / Int::Pow2(32), 32);
      }
    }
    return top;
  }

  // Returns whether any bound was dropped.
  bool BreakSome() {
    const Top top = SomeTop();
    const auto here = [&](const Expr& from_trial) {
      return entrants_.Related(induction_.In(from_trial, top.trip).Substitute(top.registers));
    };
    std::vector<Expr> given = {Less(top.trip, count_.most), count_.includes(Expr(top.trip) + 1),
                               here(repeats_)};
    Substitution next = {{trip_, Expr(top.trip) + 1}};
    for (const Shadow& shadow : shadows_) {
      given.push_back(KeepsAll(shadow, top.names));
      const Expr step = shadow.step ? WrappedSigned(here(*shadow.step), shadow.bits()) : 0;
      next[shadow.name] = shadow.step ? top.names.at(shadow.name) + step
                                      : shadow.Read(here(shadow.lost.after) - shadow.base);
    }
    for (Shadow& shadow : shadows_) {
      const Answer broken = entrants_.Find(All({All(given), Not(KeepsAll(shadow, next))}));
      if (broken.status == Answer::kNone) continue;
      if (broken.status == Answer::kUnknown || DropBroken(shadow, next, broken.values).empty()) {
        shadow.bounds.clear();
        return true;
      }
      for (Shadow& other : shadows_) DropBroken(other, next, broken.values);
      return true;
    }
    return false;
  }

  static std::vector<Limit> DropBroken(Shadow& shadow, const Substitution& names,
                                       const Assignment& values) {
    Substitution numbers;
    for (const auto& [name, value] : names) numbers[name] = value.Evaluate(values);
    std::vector<Limit> dropped;
    std::erase_if(shadow.bounds, [&](const Limit& bound) {
      if (bound.Slack(shadow.name).Substitute(numbers).Evaluate(values) >= 0) return false;
      dropped.push_back(bound);
      return true;
    });
    return dropped;
  }

  // Nothing is known of a shadow without a floor or a ceiling, so no other may rest on it.
  void DropUnbounded() {
    for (auto shadow = shadows_.begin(); shadow != shadows_.end();) {
      const auto floors = std::ranges::count(shadow->bounds, true, &Limit::is_floor);
      if (floors > 0 && floors < std::ssize(shadow->bounds)) {
        ++shadow;
        continue;
      }
      const Variable name = shadow->name;
      shadow = shadows_.erase(shadow);
      DropMentions(name);
    }
  }

  std::vector<Shadow>& shadows_;
  const Variable& trip_;
  const Induction& induction_;
  const Expr& repeats_;
  const Entrants& entrants_;
  const TripCount& count_;
};

// At least `value`, and free of the shadows' names if they have bounds that are free of names.
Expr AtItsMost(Expr value, const std::vector<Shadow>& shadows, const std::set<Variable>& names) {
  for (const Shadow& shadow : shadows) {
    const Int multiple = value.CoefficientOf(shadow.name);
    std::optional<Expr> best;
    for (const Limit& bound : shadow.bounds) {
      const auto is_name = [&](const Variable& variable) { return names.contains(variable); };
      if (multiple == 0 || bound.is_floor != (multiple < 0) ||
          std::ranges::any_of(bound.value.Variables(), is_name)) {
        continue;
      }
      const Expr part = bound.value * multiple;
      if (!best || part.Range().most < best->Range().most) best = part;
    }
    if (best) value = value - Expr(shadow.name) * multiple + *best;
  }
  return value;
}

// A floor that rises with each trip must stay below the ceiling, and the other way round.
std::optional<Expr> LastTripWithin(const std::vector<Shadow>& shadows, const Variable& trip) {
  std::set<Variable> names = {trip};
  for (const Shadow& shadow : shadows) names.insert(shadow.name);
  std::optional<Expr> soonest;
  for (const Shadow& shadow : shadows) {
    for (const Limit& bound : shadow.bounds) {
      const Expr slack = bound.Slack(shadow.name);
      const Int pace = -slack.CoefficientOf(trip);
      if (pace <= 0) continue;
      const Expr room = AtItsMost(slack + Expr(trip) * pace, shadows, names);
      const auto is_name = [&](const Variable& variable) { return names.contains(variable); };
      if (std::ranges::any_of(room.Variables(), is_name)) continue;
      if (!soonest || (room / pace).Range().most < soonest->Range().most) soonest = room / pace;
    }
  }
  return soonest;
}

}  // namespace

Invariants::Invariants(const Induction& induction, const Expr& repeats, const Entrants& entrants,
                       TripCount& count)
    : trip_(Variable("the trip", {0, count.most + 1})),
      shadows_(GuessBounds(induction, repeats, *trip_, entrants)) {
  if (shadows_.empty()) return;
  Sieve sieve(shadows_, *trip_, induction, repeats, entrants, count);
  sieve.CheckFirstTrip();
  sieve.CheckLaterTrips();
  const std::optional<Expr> last = count.is_exact ? std::nullopt : LastTripWithin(shadows_, *trip_);
  if (last && last->Range().most < count.most) {
    count =
        TripCount::Sooner(count, TripCount::AtMost(*last, std::max<Int>(last->Range().most, 0)));
  } else if (!count.is_bounded) {
    // Trips then stand for later ones too, of which a bound on the trip says nothing.
    sieve.DropMentions(*trip_);
    sieve.CheckLaterTrips();
  }
  sieve.DropImplied();
}

std::map<RegisterId, Expr> Invariants::At(const Expr& trip, const MakeOpaque& make,
                                          const OpaqueValues& opaque) const {
  std::map<RegisterId, Expr> registers;
  if (empty()) return registers;
  Substitution names = {{*trip_, trip}};
  for (const Shadow& shadow : shadows_) {
    const Layout layout = LayoutOf(shadow, names);
    const Variable any = make(shadow.lost, layout.range);
    Expr part = any;
    for (const Limit& bound : shadow.bounds) {
      const Expr limit = bound.value.Substitute(names) - layout.origin;
      if (opaque.WhoShares(limit) < opaque.WhoShares(any)) continue;
      const auto is_opposite = [&](const Limit& other) {
        return other.is_floor != bound.is_floor && other.value == bound.value;
      };
      const Expr end = bound.is_floor ? CeilDiv(limit, shadow.stride) : limit / shadow.stride;
      // Between equal bounds the opaque part drops out, but its range still holds.
      part = std::ranges::any_of(shadow.bounds, is_opposite) && part == any
                 ? Min(Max(end, layout.range.least), layout.range.most)
                 : (bound.is_floor ? Max : Min)(part, end);
    }
    const Expr whole = shadow.base + (names[shadow.name] = layout.origin + part * shadow.stride);
    if (whole.Range().most - whole.Range().least >= UINT32_MAX && !shadow.step && part == any) {
      continue;
    }
    registers[shadow.lost.low] = Reduced(whole, 32);
    if (shadow.lost.high) registers[*shadow.lost.high] = Reduced(whole / Int::Pow2(32), 32);
  }
  return registers;
}

}  // namespace doorbell::verify
