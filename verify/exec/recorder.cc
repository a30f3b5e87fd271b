#include "verify/exec/recorder.h"
#include "encoder/sass/effects.h"

#include <algorithm>
#include <utility>

namespace doorbell::verify {

void Recorder::Add(Access access, const State& state, const Expr& condition) {
  const PathConditions::Id reach = is_trial ? PathConditions::kNever : Reach(state, condition);
  if (reach == PathConditions::kNever) return;
  access.guard = access.is_spare ? 0 : paths.ToExpr(reach);
  access.clock = state.clock();
  access.loops = loops;
  trace.accesses.push_back(std::move(access));
  reaches_.push_back(reach);
  touching_.insert(paths.Both(context, state.reach));
  if (on_access) on_access(trace.accesses.back());
}

void Recorder::Add(Collective collective, const State& state, const Expr& condition) {
  const PathConditions::Id reach = is_trial ? PathConditions::kNever : Reach(state, condition);
  if (reach == PathConditions::kNever) return;
  collective.guard = paths.ToExpr(reach);
  collective.phase = state.clock().phase;
  collective.loops = loops;
  trace.collectives.push_back(std::move(collective));
}

void Recorder::AddSpare(Access access, const RegisterId& carrier, State& state,
                        const Expr& condition) {
  const size_t index = trace.accesses.size();
  access.is_spare = true;
  Add(std::move(access), state, condition);
  if (trace.accesses.size() == index) return;
  state.spare_words.registers[carrier][index] = paths.Where(condition);
  used_[index] = PathConditions::kNever;
}

void Recorder::Use(size_t spare_word, const State& state, PathConditions::Id where) {
  if (is_trial || where == PathConditions::kNever) return;
  PathConditions::Id& used = used_.at(spare_word);
  used = paths.Either(used, paths.Both(Reach(state), where));
  if (!on_access) return;
  trace.accesses[spare_word].guard = paths.ToExpr(paths.Both(reaches_[spare_word], used));
  on_access(trace.accesses[spare_word]);
}

void Recorder::UseAll(State& state, const RegisterSet& live) {
  for (const auto& [id, words] : std::exchange(state.spare_words.registers, {})) {
    if (!live.Has(id)) continue;
    for (const auto& [word, carries] : words) Use(word, state, carries);
  }
}

void Recorder::End(const State& state) {
  exited = paths.Either(exited, state.reach);
  if (state.clock().phase.Is(kTrapped)) return;
  exit_reaches_.push_back(Reach(state));
  trace.exits.push_back({paths.ToExpr(Reach(state)), state.clock()});
}

bool Recorder::HasAllLanes(const State& state) {
  return state.apart.empty() &&
         !opaque.DiffersByLane(paths.ToExpr(paths.Given(Reach(state), paths.Unless(gone))));
}

PathConditions::Id Recorder::TouchingElsewhere(PathConditions::Id here) {
  PathConditions::Id elsewhere = PathConditions::kNever;
  for (const PathConditions::Id reach : touching_) {
    if (paths.Both(reach, here) == PathConditions::kNever)
      elsewhere = paths.Either(elsewhere, reach);
  }
  return elsewhere;
}

void Recorder::KeepUniform(const State& state, const RegisterId& id, Expr& value) {
  if (is_trial || !IsUniform(id.file) || !opaque.DiffersByLane(value)) return;
  const auto differs = [&](const Variable& variable) {
    return opaque.DiffersByLane(variable) && !by_group_.contains(variable);
  };
  if (std::ranges::none_of(value.Variables(), differs)) return;
  value = AnyUniform(state, id);
  ++spoilt_uniforms;
}

Variable Recorder::AnyUniform(const State& state, const RegisterId& id) {
  Variable any = opaque.For(id);
  return state.apart.empty() ? any : *by_group_.insert(opaque.Make(any.range())).first;
}

void Recorder::Gather(State& state, State::Apart apart) {
  if (apart != state.apart) by_group_.clear();
  state.apart = std::move(apart);
}

void Recorder::Forget(const Mark& since) {
  used_.erase(used_.lower_bound(since.accesses), used_.end());
  trace.accesses.resize(since.accesses);
  reaches_.resize(since.accesses);
  trace.collectives.resize(since.collectives);
}

void Recorder::FindLastAccesses() {
  const auto is_usual = [&](const Exit& exit) {
    const Clock& first = trace.exits.front().clock;
    return exit.clock.phase == first.phase && exit.clock.warp_phase == first.warp_phase &&
           opaque.WhoShares(first.phase) == SharedBy::kBlock &&
           !opaque.DiffersByLane(first.warp_phase);
  };
  // No thread then passes a barrier that another has missed.
  if (std::ranges::all_of(trace.exits, is_usual)) return;
  for (size_t i = 0; i < trace.accesses.size(); ++i) {
    Access& access = trace.accesses[i];
    if (access.space == Space::kLocal || access.space == Space::kConstant) continue;
    for (size_t e = 0; e < trace.exits.size(); ++e) {
      const Clock& last = trace.exits[e].clock;
      const Expr in_phase = Equal(access.clock.phase, last.phase);
      if (in_phase.Is(0)) continue;
      const Expr ends = All({in_phase, paths.ToExpr(paths.Given(exit_reaches_[e], reaches_[i]))});
      access.ends_phase = Any({access.ends_phase, ends});
      access.ends_warp_phase = Any(
          {access.ends_warp_phase, All({ends, Equal(access.clock.warp_phase, last.warp_phase)})});
    }
  }
}

// Stores to one address on both sides of a branch make a sure one, whatever the branch tests.
Trace Recorder::Finish() && {
  for (const auto& [index, used] : used_) {
    trace.accesses[index].guard = paths.ToExpr(paths.Both(reaches_[index], used));
  }
  using Key = std::tuple<Space, size_t, int, std::vector<Variable>>;
  std::map<Key, std::map<Expr, PathConditions::Id, ExprOrder>> written;
  for (size_t i = 0; i < trace.accesses.size(); ++i) {
    Access& access = trace.accesses[i];
    if (access.touch != Touch::kWrite || !trace.IsKnown(access.offset)) continue;
    PathConditions::Id& so_far =
        written[{access.space, access.source, access.width, access.loops}][access.offset];
    so_far = paths.Either(so_far, reaches_[i]);
    const bool is_exact = trace.IsKnown(access.guard);
    access.sure_guard =
        is_exact ? access.guard : paths.ToExpr(paths.Surely(so_far, [&](const Expr& test) {
          return !trace.IsKnown(test);
        }));
  }
  FindLastAccesses();
  std::erase_if(trace.accesses, [](const Access& access) { return access.guard.Is(0); });
  return std::move(trace);
}

}  // namespace doorbell::verify
