#include "verify/recorder.h"

#include <algorithm>
#include <utility>

namespace doorbell::verify {

void Recorder::Add(Access access, const State& state, const Expr& condition) {
  const Paths::Id reach = is_trial ? Paths::kNever : Reach(state, condition);
  if (reach == Paths::kNever) return;
  access.guard = paths.ToExpr(reach);
  access.clock = state.clock();
  access.loops = loops;
  trace.accesses.push_back(std::move(access));
  reaches_.push_back(reach);
  touching_.insert(paths.Both(context, state.reach));
  if (on_access) on_access(trace.accesses.back());
}

void Recorder::Add(Collective collective, const State& state, const Expr& condition) {
  const Paths::Id reach = is_trial ? Paths::kNever : Reach(state, condition);
  if (reach == Paths::kNever) return;
  collective.guard = paths.ToExpr(reach);
  collective.phase = state.clock().phase;
  collective.loops = loops;
  trace.collectives.push_back(std::move(collective));
}

void Recorder::AddIfUsed(Graph::SpareWord word, Access access, const State& state,
                         const Expr& condition) {
  const size_t index = trace.accesses.size();
  Add(std::move(access), state, condition);
  if (trace.accesses.size() == index) return;
  latest_reads_[word] = index;
  used_[index] = Paths::kNever;
}

void Recorder::Use(Graph::SpareWord word, const State& state, const Expr& condition) {
  const auto read = latest_reads_.find(word);
  if (is_trial || read == latest_reads_.end()) return;
  Paths::Id& used = used_.at(read->second);
  used = paths.Either(used, Reach(state, condition));
}

bool Recorder::HasAllLanes(const State& state) {
  return state.apart.empty() &&
         !unknowns.DiffersByLane(paths.ToExpr(paths.Given(Reach(state), paths.Unless(gone))));
}

Paths::Id Recorder::TouchingElsewhere(Paths::Id here) {
  Paths::Id elsewhere = Paths::kNever;
  for (const Paths::Id reach : touching_) {
    if (paths.Both(reach, here) == Paths::kNever) elsewhere = paths.Either(elsewhere, reach);
  }
  return elsewhere;
}

void Recorder::KeepUniform(const State& state, const RegisterId& id, Expr& value) {
  if (is_trial || !IsUniform(id.file) || !unknowns.DiffersByLane(value)) return;
  const auto differs = [&](const Variable& variable) {
    return unknowns.DiffersByLane(variable) && !by_group_.contains(variable);
  };
  if (std::ranges::none_of(value.Variables(), differs)) return;
  value = AnyUniform(state, id);
  ++spoilt_uniforms;
}

Variable Recorder::AnyUniform(const State& state, const RegisterId& id) {
  Variable any = unknowns.For(id);
  return state.apart.empty() ? any : *by_group_.insert(unknowns.Make(any.range())).first;
}

void Recorder::Gather(State& state, State::Apart apart) {
  if (apart != state.apart) by_group_.clear();
  state.apart = std::move(apart);
}

void Recorder::Forget(const Mark& since) {
  used_.erase(used_.lower_bound(since.accesses), used_.end());
  std::erase_if(latest_reads_, [&](const auto& read) { return read.second >= since.accesses; });
  trace.accesses.resize(since.accesses);
  reaches_.resize(since.accesses);
  trace.collectives.resize(since.collectives);
}

// Stores to one address on both sides of a branch make a sure one, whatever the branch tests.
Trace Recorder::Finish() && {
  for (const auto& [index, used] : used_) {
    trace.accesses[index].guard = paths.ToExpr(paths.Both(reaches_[index], used));
  }
  using Key = std::tuple<Space, size_t, int, std::vector<Variable>>;
  std::map<Key, std::map<Expr, Paths::Id, ExprOrder>> written;
  for (size_t i = 0; i < trace.accesses.size(); ++i) {
    Access& access = trace.accesses[i];
    if (access.touch != Touch::kWrite || !trace.IsKnown(access.offset)) continue;
    Paths::Id& so_far =
        written[{access.space, access.source, access.width, access.loops}][access.offset];
    so_far = paths.Either(so_far, reaches_[i]);
    const bool is_exact = trace.IsKnown(access.guard);
    access.sure_guard =
        is_exact ? access.guard : paths.ToExpr(paths.Surely(so_far, [&](const Expr& test) {
          return !trace.IsKnown(test);
        }));
  }
  return std::move(trace);
}

}  // namespace doorbell::verify
