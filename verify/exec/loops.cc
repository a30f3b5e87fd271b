// A kernel's loops: by induction where that loses nothing, and otherwise trip by trip.
//
//     for (i = tid; i < n; i += 256) x[i] = 0;
//
// A trial runs the body once with a variable in the place of `i`, and finds that it comes back as
// `i + 256`. So in trip k it is `tid + 256 k`. The solver confirms a guess at the last trip, and
// the body is run once more, with k a variable, to record its events.

#include <algorithm>
#include <span>

#include "base/int.h"
#include "base/scoped.h"
#include "encoder/sass/instruction.h"
#include "encoder/sass/meeting.h"
#include "encoder/sass/operands.h"
#include "program/expr/expr.h"
#include "verify/cfg/graph.h"
#include "verify/cfg/saved_words.h"
#include "verify/exec/banks.h"
#include "verify/exec/convergence.h"
#include "verify/exec/induction.h"
#include "verify/exec/opaque_values.h"
#include "verify/exec/path_conditions.h"
#include "verify/exec/recorder.h"
#include "verify/exec/state.h"
#include "verify/exec/walker.h"
#include "verify/ledger/obstacle.h"
#include "verify/trace/clock.h"
#include "verify/trace/events.h"
#include "verify/trace/threads.h"
#include "verify/trace/trace.h"

namespace doorbell::verify {
namespace {

using Exits = Walker::Exits;

constexpr int kUnrolledTripLimit = 64;

void Absorb(Exits& exits, Exits&& more) {
  for (auto& [to, states] : more) std::ranges::move(states, std::back_inserter(exits[to]));
}

class Loop {
 public:
  Loop(Walker& walker, int head)
      : walker_(walker), recorder_(walker.recorder), paths_(recorder_.paths), head_(head) {}

  Exits Run(State entry) {
    Exits exits;
    std::optional<State> rest = std::move(entry);
    // A replay runs trip by trip, for as long as the loop's test has a known value.
    for (const PathConditions::Id first = rest->reach;
         walker_.is_replay && rest && rest->reach == first;) {
      if (recorder_.is_trial || recorder_.Reach(*rest) != PathConditions::kAlways) break;
      rest = Trip(std::move(*rest), exits, /*is_concrete=*/true);
    }
    if (!rest) return exits;
    SettleSpareWords(*rest, head_);
    // Forget lane-dependent uniform registers first: the trial run does not check them.
    for (auto& [id, value] : rest->registers) recorder_.KeepUniform(*rest, id, value);
    Absorb(exits, Summarise(*rest));
    return exits;
  }

 private:
  struct TripCount {
    Expr last;  // The trip in which control leaves.
    Int most;
    bool is_exact;
    bool is_bounded = true;  // False if no test of the loop limits its trips.
  };

  // At the edge of a trip, live spare words count as used; but a replay reports only real uses.
  void SettleSpareWords(State& state, int next) {
    const bool counts = !walker_.is_replay && next != FlowGraph::kExit;
    recorder_.UseAll(state, counts ? walker_.context.graph.nodes[next].live : RegisterSet());
  }

  // Returns the state that comes back to the top, if any does.
  std::optional<State> Trip(State state, Exits& exits, bool is_concrete = false) {
    Exits out = walker_.Run(head_, head_, std::move(state));
    for (auto& [to, states] : out) {
      if (is_concrete) break;
      for (State& leaving : states) SettleSpareWords(leaving, to);
    }
    auto back = out.extract(head_);
    Absorb(exits, std::move(out));
    return back.empty() ? std::nullopt
                        : std::optional(walker_.Merged(head_, std::move(back.mapped())));
  }

  Exits Summarise(const State& entry) {
    const size_t start = recorder_.trace.events.size();
    State top = entry;
    top.reach = PathConditions::kAlways;
    Induction induction(top, Changed(top), recorder_.opaque);
    Expr repeats = 0;
    {
      const Scoped at_top(recorder_.at_loop_top, recorder_.Reach(entry));
      const Scoped trial(recorder_.is_trial, true);
      Exits unused;
      if (const std::optional<State> after = Trip(induction.Generic(), unused)) {
        induction.Learn(*after);
        repeats = paths_.ToExpr(after->reach);
      }
    }
    const TripCount count = CountTrips(induction, repeats, paths_.ToExpr(recorder_.Reach(entry)));
    if (count.most == 0 || induction.LosesKnownValue()) {
      if (std::optional<Exits> exits = Unroll(entry, count.most)) return std::move(*exits);
    }
    try {
      Exits exits = Induct(entry, induction, count);
      const auto has_lost_address = [&](const Event& event) {
        const auto* access = std::get_if<Access>(&event);
        return access != nullptr && MentionsLost(access->offset);
      };
      if (std::ranges::none_of(EventsSince(start), has_lost_address)) return exits;
    } catch (const Obstacle&) {
      // Unrolling may avoid the obstacle.
    }
    recorder_.KeepEvents(start);
    if (std::optional<Exits> exits = Unroll(entry, count.most)) return std::move(*exits);
    return Induct(entry, induction, count);
  }

  std::span<Event> EventsSince(size_t start) const {
    return std::span(recorder_.trace.events).subspan(start);
  }

  std::vector<const sass::Instruction*> Body() const {
    const FlowGraph& graph = walker_.context.graph;
    std::vector<const sass::Instruction*> body;
    for (int node = head_; node < std::ssize(graph.nodes); ++node) {
      if (!graph.IsIn(node, head_)) continue;
      body.push_back(&*walker_.context.kernel.code[graph.nodes[node].at]);
    }
    return body;
  }

  // Whether a value, a branch, a barrier or who sees a copy depends on which lanes run together.
  bool AsksWhoIsTogether() const {
    return std::ranges::any_of(Body(), [](const sass::Instruction* in) {
      return in->op == sass::Op::kVote || in->op == sass::Op::kRedux || in->op == sass::Op::kBar ||
             in->op == sass::Op::kDepbar || sass::TestsConvergence(*in);
    });
  }

  // The counters, and the registers that the loop writes and that matter at its top.
  std::set<RegisterId> Changed(const State& top) const {
    const FlowGraph& graph = walker_.context.graph;
    std::set<RegisterId> changed;
    for (const auto& [id, value] : top.registers) {
      if (IsClock(id)) changed.insert(id);
    }
    for (int node = head_; node < std::ssize(graph.nodes); ++node) {
      if (!graph.IsIn(node, head_)) continue;
      const sass::Instruction& in = *walker_.context.kernel.code[graph.nodes[node].at];
      for (const sass::RegisterUse& use : UsesWithSavedWords(in, graph.nodes[node].saved_words)) {
        if (use.IsWrite() && graph.nodes[head_].needed.Has(use.id)) changed.insert(use.id);
      }
    }
    return changed;
  }

  TripCount CountTrips(const Induction& induction, const Expr& repeats, const Expr& entered) {
    std::optional<Expr> bound;
    // The loop may step one pointer until it comes to another.
    const Banks& banks = walker_.banks();
    const auto repeats_in = [&](const Expr& trip) {
      return banks.Related(induction.In(repeats, trip));
    };
    for (const Expr& guess : induction.LastTripGuesses(repeats)) {
      const Expr last = banks.Related(guess);
      if (!walker_.IsImpossible(All({entered, repeats_in(last)}))) continue;
      const Int most = last.Range().most;
      const Variable trip("some trip", {0, most});
      if (walker_.IsImpossible(All({entered, Less(trip, last), Not(repeats_in(trip))}))) {
        return {last, most, true};
      }
      bound = bound ? Min(*bound, last) : last;
    }
    if (bound) return {*bound, bound->Range().most, false};
    // No test bounds the loop. Registers repeat after 2^32 trips, so twice as many cover every pair
    // of trips.
    const Int enough = Int::Pow2(induction.HasWideForm() ? 64 : 33);
    return {enough, enough, false, false};
  }

  std::optional<Exits> Unroll(const State& entry, Int most) {
    if (tried_unrolling_) return std::nullopt;
    tried_unrolling_ = true;
    const size_t start = recorder_.trace.events.size();
    const size_t spoilt = recorder_.spoilt_uniforms;
    Exits exits;
    std::optional<State> state = entry;
    try {
      for (int trip = 0; trip < kUnrolledTripLimit; ++trip) {
        const PathConditions::Id before = state->reach;
        state = Trip(std::move(*state), exits);
        if (!state) return exits;
        // `most` comes from the trial, so it does not hold once a uniform register is spoilt.
        if ((trip < most || recorder_.spoilt_uniforms != spoilt) &&
            (state->reach == before ||
             !walker_.IsImpossible(paths_.ToExpr(recorder_.Reach(*state))))) {
          continue;
        }
        // No thread goes round again. That impossible path is given to some exit, so that the
        // exits' conditions add up to the entry's.
        if (!exits.empty()) {
          State& any = exits.begin()->second.back();
          any.reach = paths_.Either(any.reach, state->reach);
        }
        return exits;
      }
    } catch (const Obstacle&) {
      // Induction may avoid the obstacle.
    }
    recorder_.KeepEvents(start);
    return std::nullopt;
  }

  // Runs one trip that stands for all. It rests on guesses about who agrees and who is together, so
  // it is run again, with weaker ones, for as long as it contradicts any.
  Exits Induct(const State& entry, const Induction& induction, const TripCount& count) {
    if (!induction.HasForm(IdOf(kPhase)) || !induction.HasForm(IdOf(kCopiesClosed))) {
      throw Obstacle("barriers or copies that differ from trip to trip, in the loop at " +
                     Describe());
    }
    const size_t start = recorder_.trace.events.size();
    while (true) {
      if (std::optional<Exits> exits = TryToInduct(entry, induction, count)) {
        return std::move(*exits);
      }
      recorder_.KeepEvents(start);
    }
  }

  std::optional<Exits> TryToInduct(const State& entry, const Induction& induction,
                                   const TripCount& count) {
    OpaqueValues& opaque = recorder_.opaque;
    const std::vector<Expr> outer_trips(recorder_.loops.begin(), recorder_.loops.end());
    const Expr last =
        count.is_exact ? count.last
                       : Min(count.last, opaque.Make({0, count.most}, scope_of_last_, outer_trips));
    const size_t made = opaque.count();
    opaque.Make({0, 1});  // It takes up the number in the trip's name.
    const Variable trip(fmt::format("trip {}", made), {0, count.most});
    const size_t start = recorder_.trace.events.size();
    const State top = TopOf(trip, entry, induction);
    const size_t made_at_top = opaque.count();
    const size_t spoilt = recorder_.spoilt_uniforms;

    Exits exits;
    std::optional<State> back;
    {
      const Scoped at_top(recorder_.at_loop_top, recorder_.Reach(entry, LessEqual(trip, last)));
      const Scoped inside(recorder_.loops, Joined(recorder_.loops, {trip}));
      back = Trip(top, exits);
    }
    const bool spoils_uniforms = recorder_.spoilt_uniforms != spoilt;
    if (back && spoils_uniforms && BeliesTrial(*back, induction, count, made_at_top)) {
      throw Obstacle("a uniform register that lanes may not agree on, in the loop at " +
                     Describe());
    }
    if (back && NarrowScopes(*back, count)) return std::nullopt;
    across_trips_.Learn(top.lanes, back ? back->lanes : top.lanes, trip, EventsSince(start));
    if (across_trips_.PartsLanes() && !top.lanes.MayBeApart() && !recorder_.is_trial &&
        (AsksWhoIsTogether() || spoils_uniforms)) {
      across_trips_.AssumeParted();
      return std::nullopt;
    }
    if (back && across_trips_.LearnUndoneBarriers(top.lanes, back->lanes, back->reach)) {
      return std::nullopt;
    }
    if (back && across_trips_.LearnStrayWrites(top.lanes, back->lanes)) return std::nullopt;
    if (back && counts_warp_phases_ && MiscountsWarpPhases(top, *back, induction, trip)) {
      counts_warp_phases_ = false;
      return std::nullopt;
    }
    // A loop with no exit is not believed: a mistake about one instruction would hide all the code
    // after it.
    if (exits.empty() && !recorder_.is_trial &&
        !walker_.IsImpossible(paths_.ToExpr(recorder_.Reach(entry)))) {
      throw Obstacle("a loop that seems to have no way out, at " + Describe());
    }
    return Leave(std::move(exits), entry, trip, last, made);
  }

  // The state at the top of `trip`. A register with no closed form is "lost": it becomes opaque.
  State TopOf(const Variable& trip, const State& entry, const Induction& induction) {
    OpaqueValues& opaque = recorder_.opaque;
    std::vector<Expr> trips(recorder_.loops.begin(), recorder_.loops.end());
    trips.emplace_back(trip);
    lost_from_ = opaque.count();
    State top = induction.At(trip);
    across_trips_.Apply(top.lanes);
    for (auto& [id, value] : top.registers) {
      if (induction.HasForm(id)) continue;
      if (IsClock(id)) {
        // Without a closed form, nothing is known to be complete.
        if (CounterOf(id).counts == Counter::Counts::kCompletions) value = -1;
      } else if (const SharedBy scope = ScopeOfLost(id, entry);
                 scope != SharedBy::kThread && (!top.lanes.MayBeApart() || !IsUniform(id.file))) {
        value = opaque.Make(opaque.For(id).range(), scope, trips);
      } else if (IsUniform(id.file)) {
        value = recorder_.convergence.AnyUniform(top.lanes, id);
      }
    }
    lost_until_ = opaque.count();
    if (counts_warp_phases_ && induction.HasForm(IdOf(kWarpPhase))) return top;

    // Only a barrier of the block starts the count of a warp's meetings again.
    const Clock clock = top.clock();
    const bool has_barrier = clock[kPhase] != entry.clock()[kPhase];
    top.registers[IdOf(kWarpPhase)] = (has_barrier ? 0 : entry.clock()[kWarpPhase]) +
                                      opaque.Make({0, Int::Pow2(62)}, SharedBy::kWarp, trips);
    // The warp then knows only what the whole block does.
    for (auto& [id, value] : top.registers) {
      if (!IsClock(id)) break;
      const Counter counter = CounterOf(id);
      if (counter.published_at == kWholeWarp) {
        value = clock[{counter.object, counter.counts, kWholeBlock}];
      }
    }
    return top;
  }

  // Which NOPs order a warp depends on how its lanes run, which the trial cannot tell.
  bool MiscountsWarpPhases(const State& top, const State& back, const Induction& induction,
                           const Variable& trip) const {
    if (!induction.HasForm(IdOf(kWarpPhase))) return false;
    const Expr after = back.clock()[kWarpPhase];
    return after != induction.At(Expr(trip) + 1).clock()[kWarpPhase] ||
           (across_trips_.PartsLanes() && after != top.clock()[kWarpPhase]);
  }

  // The threads that are taken to agree on a register with no closed form, in any one trip. At
  // first they are all that agree on it before the loop.
  SharedBy ScopeOfLost(const RegisterId& id, const State& entry) {
    const auto first = entry.registers.find(id);
    if (recorder_.is_trial || walker_.is_replay || first == entry.registers.end()) {
      return SharedBy::kThread;
    }
    return scopes_of_lost_.try_emplace(id, recorder_.opaque.WhoShares(first->second)).first->second;
  }

  // Threads still agree on such a register, and leave the loop together, unless the trip that led
  // to `back` shows otherwise. Returns whether it did.
  bool NarrowScopes(const State& back, const TripCount& count) {
    bool has_narrowed = false;
    const auto narrow = [&](SharedBy& taken, SharedBy shown) {
      has_narrowed |= shown < taken;
      taken = std::min(taken, shown);
    };
    const OpaqueValues& opaque = recorder_.opaque;
    for (auto& [id, scope] : scopes_of_lost_) {
      const auto next = back.registers.find(id);
      narrow(scope,
             next != back.registers.end() ? opaque.WhoShares(next->second) : SharedBy::kThread);
    }
    if (!count.is_exact) narrow(scope_of_last_, opaque.WhoShares(paths_.ToExpr(back.reach)));
    return has_narrowed;
  }

  // Whether something that the trial worked out rests on an opaque value made since `made`.
  bool BeliesTrial(const State& back, const Induction& induction, const TripCount& count,
                   size_t made) const {
    const auto is_open = [&](const Expr& expr) {
      return !recorder_.opaque.MadeSince(made, expr).empty();
    };
    const RegisterSet& needed = walker_.context.graph.nodes[head_].needed;
    return (count.is_bounded && is_open(paths_.ToExpr(back.reach))) ||
           std::ranges::any_of(back.registers, [&](const auto& held) {
             return (IsClock(held.first) || needed.Has(held.first)) &&
                    induction.HasForm(held.first) && is_open(held.second);
           });
  }

  // Turns the states that leave some trip into those that leave the last.
  Exits Leave(Exits exits, const State& entry, const Variable& trip, const Expr& last,
              size_t made) {
    Substitution at_last = {{trip, last}};
    OpaqueValues& opaque = recorder_.opaque;
    const size_t made_inside = opaque.count();
    std::vector<Expr> inputs(recorder_.loops.begin(), recorder_.loops.end());
    inputs.push_back(last);
    // What was opaque in some trip is another opaque value in the last.
    const auto finally = [&](const Expr& expr) {
      for (const Variable& variable : opaque.MadeSince(made, expr)) {
        if (at_last.contains(variable) ||
            recorder_.trace.opaque.at(variable).ordinal >= made_inside) {
          continue;
        }
        at_last[variable] = opaque.Make(variable.range(), opaque.WhoShares(variable), inputs);
      }
      return expr.Substitute(at_last);
    };
    PathConditions::Id left = entry.reach;
    for (auto& [to, states] : exits) {
      State state = walker_.Merged(to, std::move(states));
      const PathConditions::Id takes = to == exits.rbegin()->first
                                           ? PathConditions::kAlways
                                           : paths_.Where(finally(paths_.ToExpr(state.reach)));
      state.reach = paths_.Both(left, takes);
      left = paths_.Both(left, paths_.Unless(takes));
      std::erase_if(state.registers, [&, to = to](const auto& entry) {
        return !IsClock(entry.first) &&
               (to == FlowGraph::kExit || !walker_.context.graph.nodes[to].needed.Has(entry.first));
      });
      for (auto& [id, value] : state.registers) value = finally(value);
      across_trips_.Leave(state.lanes, entry.lanes, last, finally);
      states = {std::move(state)};
    }
    return exits;
  }

  // Whether `expr` rests on a register that has no closed form.
  bool MentionsLost(const Expr& expr) const {
    return std::ranges::any_of(recorder_.opaque.MadeSince(lost_from_, expr),
                               [&](const Variable& variable) {
                                 return recorder_.trace.opaque.at(variable).ordinal < lost_until_;
                               });
  }

  std::string Describe() const {
    return walker_.context.kernel.Describe(walker_.context.graph.nodes[head_].at);
  }

  Walker& walker_;
  Recorder& recorder_;
  PathConditions& paths_;
  int head_;
  bool tried_unrolling_ = false;
  bool counts_warp_phases_ = true;
  Convergence::AcrossTrips across_trips_{recorder_.convergence};
  SharedBy scope_of_last_ = recorder_.is_trial ? SharedBy::kWarp : SharedBy::kBlock;
  std::map<RegisterId, SharedBy> scopes_of_lost_;
  // The ordinals of the opaque values that stand for registers with no closed form.
  size_t lost_from_ = 0;
  size_t lost_until_ = 0;
};

}  // namespace

Exits RunLoop(Walker& walker, int head, State entry) {
  return Loop(walker, head).Run(std::move(entry));
}

}  // namespace doorbell::verify
