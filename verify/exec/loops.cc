// A kernel's loops: by induction where that loses nothing, and otherwise trip by trip.
#include <algorithm>

#include "base/int.h"
#include "base/scoped.h"
#include "encoder/sass/instruction.h"
#include "encoder/sass/meeting.h"
#include "encoder/sass/operands.h"
#include "program/expr/expr.h"
#include "verify/cfg/graph.h"
#include "verify/exec/induction.h"
#include "verify/exec/opaque_values.h"
#include "verify/exec/path_conditions.h"
#include "verify/exec/recorder.h"
#include "verify/exec/state.h"
#include "verify/exec/walker.h"
#include "verify/ledger/obstacle.h"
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
    // A replay takes each trip for as long as it knows that the trip is made.
    for (const PathConditions::Id first = rest->reach;
         walker_.is_replay && rest && rest->reach == first;) {
      if (recorder_.is_trial || recorder_.Reach(*rest) != PathConditions::kAlways) break;
      rest = Trip(std::move(*rest), exits, /*is_concrete=*/true);
    }
    if (!rest) return exits;
    SettleSpareWords(*rest, head_);
    // The trial would take them at their word.
    for (auto& [id, value] : rest->registers) recorder_.KeepUniform(*rest, id, value);
    Absorb(exits, Summarise(*rest));
    return exits;
  }

 private:
  struct TripCount {
    Expr last;  // The trip in which control leaves.
    Int most;
    bool is_exact;
    bool is_bounded = true;  // By one of the loop's tests.
  };

  // A replay claims no use that it has not seen.
  void SettleSpareWords(State& state, int next) {
    const bool counts = !walker_.is_replay && next != FlowGraph::kExit;
    recorder_.UseAll(state, counts ? walker_.setting.graph.nodes[next].live : RegisterSet());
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
    const Recorder::Mark start = recorder_.Here();
    State top = entry;
    top.reach = PathConditions::kAlways;
    Induction induction(top, Changed(), recorder_.opaque);
    Expr repeats = 0;
    {
      const Scoped context(recorder_.context, recorder_.Reach(entry));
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
      if (std::none_of(recorder_.trace.accesses.begin() + std::ptrdiff_t(start.accesses),
                       recorder_.trace.accesses.end(),
                       [&](const Access& access) { return MentionsLost(access.offset); })) {
        return exits;
      }
    } catch (const Obstacle&) {
      // Unrolling may get round it.
    }
    recorder_.Forget(start);
    if (std::optional<Exits> exits = Unroll(entry, count.most)) return std::move(*exits);
    return Induct(entry, induction, count);
  }

  std::vector<const sass::Instruction*> Body() const {
    const FlowGraph& graph = walker_.setting.graph;
    std::vector<const sass::Instruction*> body;
    for (int node = head_; node < std::ssize(graph.nodes); ++node) {
      if (!graph.IsIn(node, head_)) continue;
      body.push_back(&*walker_.setting.kernel.code[graph.nodes[node].at]);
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

  // The registers that the loop writes and that matter at its top.
  std::set<RegisterId> Changed() const {
    const FlowGraph& graph = walker_.setting.graph;
    std::set<RegisterId> changed;
    for (int part = 0; part < kClockParts; ++part) {
      changed.insert(IdOf(static_cast<ClockPart>(part)));
    }
    for (const sass::Instruction* in : Body()) {
      for (const sass::RegisterUse& use : sass::UsesOf(*in)) {
        if (use.IsWrite() && graph.nodes[head_].needed.Has(use.id)) changed.insert(use.id);
      }
    }
    return changed;
  }

  TripCount CountTrips(const Induction& induction, const Expr& repeats, const Expr& entered) {
    std::optional<Expr> bound;
    for (const Expr& last : induction.LastTripGuesses(repeats)) {
      if (!walker_.IsImpossible(All({entered, induction.In(repeats, last)}))) continue;
      const Int most = last.Range().most;
      const Variable trip("some trip", {0, most});
      if (walker_.IsImpossible(
              All({entered, Less(trip, last), Not(induction.In(repeats, trip))}))) {
        return {last, most, true};
      }
      bound = bound ? Min(*bound, last) : last;
    }
    if (bound) return {*bound, bound->Range().most, false};
    // Words repeat after 2^32 trips, so twice that shows every pair of trips.
    const Int enough = Int::Pow2(induction.HasWideForm() ? 64 : 33);
    return {enough, enough, false, false};
  }

  std::optional<Exits> Unroll(const State& entry, Int most) {
    if (tried_unrolling_) return std::nullopt;
    tried_unrolling_ = true;
    const Recorder::Mark start = recorder_.Here();
    const size_t spoilt = recorder_.spoilt_uniforms;
    Exits exits;
    std::optional<State> state = entry;
    try {
      for (int trip = 0; trip < kUnrolledTripLimit; ++trip) {
        const PathConditions::Id before = state->reach;
        state = Trip(std::move(*state), exits);
        if (!state) return exits;
        // `most` is the trial's, to which no uniform register was spoilt.
        if ((trip < most || recorder_.spoilt_uniforms != spoilt) &&
            (state->reach == before ||
             !walker_.IsImpossible(paths_.ToExpr(recorder_.Reach(*state))))) {
          continue;
        }
        // No thread is left, but the paths must still add up to all that came in.
        if (!exits.empty()) {
          State& any = exits.begin()->second.back();
          any.reach = paths_.Either(any.reach, state->reach);
        }
        return exits;
      }
    } catch (const Obstacle&) {
      // Induction may get round it.
    }
    recorder_.Forget(start);
    return std::nullopt;
  }

  Exits Induct(const State& entry, const Induction& induction, const TripCount& count) {
    OpaqueValues& opaque = recorder_.opaque;
    if (!induction.HasForm(IdOf(kPhase)) || !induction.HasForm(IdOf(kGroups))) {
      throw Obstacle("barriers or copies that differ from trip to trip, in the loop at " +
                     Describe());
    }
    const std::vector<Expr> outer_trips(recorder_.loops.begin(), recorder_.loops.end());
    const Expr last =
        count.is_exact ? count.last
                       : Min(count.last, opaque.Make({0, count.most}, scope_of_last_, outer_trips));
    const size_t made = opaque.count();
    const Variable trip(fmt::format("trip {}", opaque.Make({0, 1}).name()), {0, count.most});
    std::vector<Expr> trips = outer_trips;
    trips.emplace_back(trip);
    const Recorder::Mark start = recorder_.Here();
    lost_from_ = opaque.count();
    State top = induction.At(trip);
    top.apart.insert(parted_.begin(), parted_.end());
    for (auto& [id, value] : top.registers) {
      if (IsClock(id) || induction.HasForm(id)) continue;
      if (const SharedBy scope = ScopeOfLost(id, entry);
          scope != SharedBy::kThread && (top.apart.empty() || !IsUniform(id.file))) {
        value = opaque.Make(opaque.For(id).range(), scope, trips);
      } else if (IsUniform(id.file)) {
        value = recorder_.AnyUniform(top, id);
      }
    }
    lost_until_ = opaque.count();
    // Without a closed form, no copy is known to have landed.
    for (const ClockPart part : {kLanded, kPublished, kWarpPublished}) {
      if (!induction.HasForm(IdOf(part))) top.registers[IdOf(part)] = -1;
    }
    if (!counts_warp_phases_ || !induction.HasForm(IdOf(kWarpPhase))) {
      // Only a barrier of the block starts the count again.
      const bool has_barrier = top.clock().phase != entry.clock().phase;
      top.registers[IdOf(kWarpPhase)] = (has_barrier ? 0 : entry.clock().warp_phase) +
                                        opaque.Make({0, Int::Pow2(62)}, SharedBy::kWarp, trips);
      top.registers[IdOf(kWarpPublished)] = top.clock().published;
    }
    for (const int64_t number : undone_) top.converging.at(number).left = PathConditions::kAlways;
    const size_t made_at_top = opaque.count();
    const size_t spoilt = recorder_.spoilt_uniforms;
    Exits exits;
    std::optional<State> back;
    {
      const Scoped context(recorder_.context, recorder_.Reach(entry, LessEqual(trip, last)));
      std::vector<Variable> loops = recorder_.loops;
      loops.push_back(trip);
      const Scoped inside(recorder_.loops, std::move(loops));
      back = Trip(top, exits);
    }
    if (back && recorder_.spoilt_uniforms != spoilt &&
        BeliesTrial(*back, induction, count, made_at_top)) {
      throw Obstacle("a uniform register that lanes may not agree on, in the loop at " +
                     Describe());
    }
    if (back && NarrowScopes(*back, count)) {
      recorder_.Forget(start);
      return Induct(entry, induction, count);
    }
    State::Apart apart = back ? PartedInEarlierTrips(*back, top, trip, start) : State::Apart();
    // The trip was run as if its lanes came to the top together.
    const bool has_parted = !apart.empty() && top.apart.empty() && !recorder_.is_trial &&
                            (AsksWhoIsTogether() || recorder_.spoilt_uniforms != spoilt);
    if (has_parted) parted_ = apart;
    if (has_parted || (back && NoteUndoneBarriers(*back, top))) {
      recorder_.Forget(start);
      return Induct(entry, induction, count);
    }
    // Which NOPs order a warp depends on how its lanes run, which the generic trip cannot tell.
    if (back && counts_warp_phases_ && induction.HasForm(IdOf(kWarpPhase))) {
      const Expr after = back->clock().warp_phase;
      if (after != induction.At(Expr(trip) + 1).clock().warp_phase ||
          (!apart.empty() && after != top.clock().warp_phase)) {
        counts_warp_phases_ = false;
        recorder_.Forget(start);
        return Induct(entry, induction, count);
      }
    }
    if (opaque.DiffersByLane(last)) apart.insert(last);
    // Otherwise a mistake about one instruction could hide all the code after the loop.
    if (exits.empty() && !recorder_.is_trial &&
        !walker_.IsImpossible(paths_.ToExpr(recorder_.Reach(entry)))) {
      throw Obstacle("a loop that seems to have no way out, at " + Describe());
    }
    return Leave(std::move(exits), entry, trip, last, made, apart);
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

  // Whether something that the trial worked out rests on an unknown that was made since `made`.
  bool BeliesTrial(const State& back, const Induction& induction, const TripCount& count,
                   size_t made) const {
    const auto is_open = [&](const Expr& expr) {
      return !recorder_.opaque.MadeSince(made, expr).empty();
    };
    const RegisterSet& needed = walker_.setting.graph.nodes[head_].needed;
    return (count.is_bounded && is_open(paths_.ToExpr(back.reach))) ||
           std::ranges::any_of(back.registers, [&](const auto& held) {
             return (IsClock(held.first) || needed.Has(held.first)) &&
                    induction.HasForm(held.first) && is_open(held.second);
           });
  }

  // Lanes that part in one trip, and do not meet again in it, are apart in all later ones.
  State::Apart PartedInEarlierTrips(const State& back, const State& top, const Variable& trip,
                                    const Recorder::Mark& start) {
    State::Apart apart;
    const Variable earlier = recorder_.opaque.Make(trip.range(), SharedBy::kWarp);
    for (const Expr& cause : back.apart) {
      if (!top.apart.contains(cause)) apart.insert(cause.Substitute({{trip, earlier}}));
    }
    if (apart.empty()) return apart;
    for (Collective& inside : std::span(recorder_.trace.collectives).subspan(start.collectives)) {
      // For a barrier the trip is run again from lanes that are apart, which shows if they meet
      // first.
      if (inside.needs == Collective::Needs::kBlock
              ? !inside.apart.empty()
              : inside.needs != Collective::Needs::kNamedLanes) {
        inside.apart.insert(inside.apart.end(), apart.begin(), apart.end());
      }
    }
    return apart;
  }

  // Finds the convergence barriers that a lane ends, starts afresh or breaks from, and yet goes
  // round again. Returns whether any is news.
  bool NoteUndoneBarriers(const State& back, const State& top) {
    const size_t known = undone_.size();
    for (const auto& [number, before] : top.converging) {
      const auto after = back.converging.find(number);
      if (after == back.converging.end() || after->second.entered != before.entered ||
          paths_.Both(paths_.Both(after->second.left, paths_.Unless(before.left)), back.reach) !=
              PathConditions::kNever) {
        undone_.insert(number);
      }
    }
    return undone_.size() > known;
  }

  // Turns the states that leave some trip into those that leave the last.
  Exits Leave(Exits exits, const State& entry, const Variable& trip, const Expr& last, size_t made,
              const State::Apart& apart) {
    Substitution at_last = {{trip, last}};
    OpaqueValues& opaque = recorder_.opaque;
    const size_t made_inside = opaque.count();
    std::vector<Expr> inputs(recorder_.loops.begin(), recorder_.loops.end());
    inputs.push_back(last);
    // What was unknown in some trip is another unknown in the last.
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
               (to == FlowGraph::kExit || !walker_.setting.graph.nodes[to].needed.Has(entry.first));
      });
      for (auto& [id, value] : state.registers) value = finally(value);
      State::Apart causes = apart;
      for (const Expr& cause : state.apart) causes.insert(finally(cause));
      state.apart = std::move(causes);
      // A BSSY inside gathers only the lanes that ran it together.
      for (auto& [number, convergence] : state.converging) {
        if (!entry.converging.contains(number)) {
          convergence.apart.insert(apart.begin(), apart.end());
        }
      }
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
    return walker_.setting.kernel.Describe(walker_.setting.graph.nodes[head_].at);
  }

  Walker& walker_;
  Recorder& recorder_;
  PathConditions& paths_;
  int head_;
  bool tried_unrolling_ = false;
  bool counts_warp_phases_ = true;
  // What earlier trips may have done to the warp.
  State::Apart parted_;
  std::set<int64_t> undone_;
  SharedBy scope_of_last_ = recorder_.is_trial ? SharedBy::kWarp : SharedBy::kBlock;
  std::map<RegisterId, SharedBy> scopes_of_lost_;
  // The ordinals of the unknowns that stand for registers with no closed form.
  size_t lost_from_ = 0;
  size_t lost_until_ = 0;
};

}  // namespace

Exits RunLoop(Walker& walker, int head, State entry) {
  return Loop(walker, head).Run(std::move(entry));
}

}  // namespace doorbell::verify
