#include "verify/exec/recorder.h"

#include <algorithm>
#include <span>
#include <tuple>
#include <utility>

#include "verify/solve/strides.h"
#include "verify/trace/clock.h"

namespace doorbell::verify {

void Recorder::Add(Access access, const State& state, const Expr& condition) {
  const PathConditions::Id reach = is_trial ? PathConditions::kNever : Reach(state, condition);
  if (reach == PathConditions::kNever) return;
  access.guard = access.part == Access::Part::kSpareWord
                     ? 0
                     : paths.ToExpr(paths.Both(reach, paths.Unless(Aborted())));
  access.clock = state.clock();
  access.loops = loops;
  trace.events.emplace_back(std::move(access));
  reaches_.push_back(reach);
  convergence.NoteAccess(Reach(state));
  if (on_access) on_access(trace.events.size() - 1);
}

void Recorder::Add(Collective collective, const State& state, const Expr& condition) {
  const PathConditions::Id reach = is_trial ? PathConditions::kNever : Reach(state, condition);
  if (reach == PathConditions::kNever) return;
  collective.guard = paths.ToExpr(reach);
  collective.aborted = paths.ToExpr(Aborted());
  collective.clock = state.clock();
  collective.loops = loops;
  trace.events.emplace_back(std::move(collective));
  reaches_.push_back(reach);
}

void Recorder::Add(FailedAssert failure, const State& state, const Expr& condition) {
  const PathConditions::Id reach = is_trial ? PathConditions::kNever : Reach(state, condition);
  if (reach == PathConditions::kNever) return;
  const auto is_open = [&](const Expr& test) { return !trace.IsKnown(test); };
  failure.guard = paths.ToExpr(reach);
  failure.sure_guard = paths.ToExpr(paths.Surely(paths.Either(reach, Aborted()), is_open));
  failure.clock = state.clock();
  failure.loops = loops;
  failures_.push_back(trace.events.size());
  trace.events.emplace_back(std::move(failure));
  reaches_.push_back(reach);
  if (on_access) on_access(failures_.back());
}

void Recorder::Add(Fence fence, const State& state, const Expr& condition) {
  const PathConditions::Id reach = is_trial ? PathConditions::kNever : Reach(state, condition);
  if (reach == PathConditions::kNever) return;
  fence.guard = paths.ToExpr(reach);
  fence.clock = state.clock();
  fence.loops = loops;
  trace.events.emplace_back(std::move(fence));
  reaches_.push_back(reach);
}

void Recorder::Add(LoopEnd end, const State& state) {
  if (is_trial) return;
  end.guard = paths.ToExpr(Reach(state));
  trace.events.emplace_back(std::move(end));
  reaches_.push_back(Reach(state));
}

// The code is walked in order, so each assert so far lies before this place or on another path. One
// in a loop that has ended is left out: its condition speaks of a trip that no longer has a name.
PathConditions::Id Recorder::Aborted() {
  PathConditions::Id aborted = PathConditions::kNever;
  for (const size_t event : failures_) {
    const std::vector<Variable>& around = std::get<FailedAssert>(trace.events[event]).loops;
    if (std::ranges::mismatch(around, loops).in1 == around.end()) {
      aborted = paths.Either(aborted, reaches_[event]);
    }
  }
  return aborted;
}

void Recorder::End(const State& state) {
  convergence.NoteExit(state.reach);
  if (state.clock()[kPhase].Is(kTrapped)) return;
  trace.events.emplace_back(Exit{paths.ToExpr(Reach(state)), state.clock()});
  reaches_.push_back(Reach(state));
}

void Recorder::AddSpare(Access access, const RegisterId& carrier, State& state,
                        const Expr& condition) {
  const size_t event = trace.events.size();
  access.part = Access::Part::kSpareWord;
  Add(std::move(access), state, condition);
  if (trace.events.size() == event) return;
  state.spare_words.registers[carrier][event] = paths.Where(condition);
  spare_words_[event] = {opaque.count()};
}

void Recorder::Use(size_t spare_word, const State& state, PathConditions::Id where) {
  if (is_trial || where == PathConditions::kNever) return;
  SpareWord& word = spare_words_.at(spare_word);
  PathConditions::Id here = paths.Both(Reach(state), where);
  // The load's guard cannot speak of a loop that the load is not in. A use in any trip counts.
  if (loops.size() > AccessAt(spare_word).loops.size()) {
    const auto inner = std::span(loops).subspan(AccessAt(spare_word).loops.size());
    const auto is_of_a_trip = [&](const Expr& test) {
      return MentionsAny(test, {inner.begin(), inner.end()}) ||
             !opaque.MadeSince(word.opaque_count, test).empty();
    };
    here = paths.Unless(paths.Surely(paths.Unless(here), is_of_a_trip));
  }
  word.used = paths.Either(word.used, here);
  if (!on_access) return;
  AccessAt(spare_word).guard = paths.ToExpr(paths.Both(reaches_[spare_word], word.used));
  on_access(spare_word);
}

void Recorder::UseAll(State& state, const RegisterSet& changed, const RegisterSet& live) {
  for (const auto& [id, words] : std::exchange(state.spare_words.registers, {})) {
    if (!changed.Has(id)) {
      state.spare_words.registers[id] = words;
      continue;
    }
    if (!live.Has(id)) continue;
    for (const auto& [word, carries] : words) Use(word, state, carries);
  }
}

void Recorder::KeepUniform(const State& state, const RegisterId& id, Expr& value) {
  if (is_trial || !IsUniform(id.file) || convergence.IsUniformInGroup(state.lanes, value)) return;
  value = convergence.AnyUniform(state.lanes, id);
  ++spoilt_uniforms;
}

void Recorder::KeepEvents(size_t count) {
  spare_words_.erase(spare_words_.lower_bound(count), spare_words_.end());
  std::erase_if(failures_, [&](size_t event) { return event >= count; });
  trace.events.resize(count);
  reaches_.resize(count);
}

// Stores to one address on both sides of a branch make a sure one, whatever the branch tests.
void Recorder::FindSureStores() {
  using Key = std::tuple<Space, size_t, int, std::vector<Variable>>;
  std::map<Key, std::map<Expr, PathConditions::Id, ExprOrder>> written;
  const auto is_open = [&](const Expr& test) { return !trace.IsKnown(test); };
  for (size_t i = 0; i < trace.events.size(); ++i) {
    auto* store = std::get_if<Access>(&trace.events[i]);
    if (store == nullptr || store->touch != Touch::kWrite || !trace.IsKnown(store->offset)) {
      continue;
    }
    PathConditions::Id& so_far =
        written[{store->space, store->source, store->width, store->loops}][store->offset];
    so_far = paths.Either(so_far, reaches_[i]);
    // Unlike the store's guard, this leaves asserts out: an aborted launch need write nothing.
    const Expr reached = paths.ToExpr(reaches_[i]);
    store->sure_guard = is_open(reached) ? paths.ToExpr(paths.Surely(so_far, is_open)) : reached;
  }
}

void Recorder::FindLastAccesses() {
  std::vector<size_t> exits;
  for (size_t i = 0; i < trace.events.size(); ++i) {
    if (std::holds_alternative<Exit>(trace.events[i])) exits.push_back(i);
  }
  const auto clock_at = [&](size_t exit) -> const Clock& {
    return std::get<Exit>(trace.events[exit]).clock;
  };
  const auto is_usual = [&](size_t exit) {
    const Clock& first = clock_at(exits.front());
    return clock_at(exit)[kPhase] == first[kPhase] &&
           clock_at(exit)[kWarpPhase] == first[kWarpPhase] &&
           opaque.WhoShares(first[kPhase]) == SharedBy::kBlock &&
           !opaque.DiffersByLane(first[kWarpPhase]);
  };
  // If all threads exit with one clock, none passes a barrier that another has missed.
  if (std::ranges::all_of(exits, is_usual)) return;
  for (size_t i = 0; i < trace.events.size(); ++i) {
    auto* access = std::get_if<Access>(&trace.events[i]);
    if (access == nullptr || access->space == Space::kLocal || access->space == Space::kConstant) {
      continue;
    }
    for (const size_t exit : exits) {
      const Clock& last = clock_at(exit);
      const Expr in_phase = Equal(access->clock[kPhase], last[kPhase]);
      if (in_phase.Is(0)) continue;
      const Expr ends = All({in_phase, paths.ToExpr(paths.Given(reaches_[exit], reaches_[i]))});
      access->ends_phase = Any({access->ends_phase, ends});
      access->ends_warp_phase =
          Any({access->ends_warp_phase,
               All({ends, Equal(access->clock[kWarpPhase], last[kWarpPhase])})});
    }
  }
}

Trace Recorder::Finish() && {
  for (const auto& [event, word] : spare_words_) {
    AccessAt(event).guard = paths.ToExpr(paths.Both(reaches_[event], word.used));
  }
  FindSureStores();
  FindLastAccesses();
  std::erase_if(trace.events, [](const Event& event) {
    const auto* access = std::get_if<Access>(&event);
    return access != nullptr && access->guard.Is(0);
  });
  return std::move(trace);
}

}  // namespace doorbell::verify
