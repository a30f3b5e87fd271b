#include "verify/launch/checkers/leaders.h"

#include <algorithm>
#include <vector>

#include "base/int.h"
#include "verify/solve/bisect.h"
#include "verify/trace/clock.h"
#include "verify/trace/second_thread.h"
#include "verify/trace/threads.h"
#include "verify/trace/words.h"

namespace doorbell::verify {

namespace {

// The one opaque value that `read` gives, if its bytes are that value's lowest.
std::optional<Variable> ResultOf(const Trace& trace, const Access& read) {
  if (read.loaded.size() != 1 || read.loaded[0].Variables().size() != 1) return std::nullopt;
  const Variable result = *read.loaded[0].Variables().begin();
  const bool is_plain =
      trace.opaque.contains(result) && Reduced(read.loaded[0] - result, 8 * read.width).Is(0);
  return is_plain ? std::optional(result) : std::nullopt;
}

}  // namespace

Leaders::Leaders(const TracedLaunch& launch, Solver& solver)
    : launch_(launch), trace_(launch.trace), solver_(solver) {
  for (const Access& read : trace_.accesses()) {
    const std::optional<Variable> result = ResultOf(trace_, read);
    if (!result || !read.loops.empty()) continue;
    if (!read.IsStrong()) {
      if (read.space == Space::kShared && !relayed_.empty()) RelayThroughShared(read, *result);
    } else if (trace_.opaque.at(*result).scope == SharedBy::kThread && LeaderOf(read)) {
      // No other thread has this value in a register, so it can stand for the leader's in them all.
      relayed_[*result] = StandIn(*result, "the leader");
    }
  }
  for (const auto& [result, derivation] : trace_.derivations) {
    if (derivation.kind != Derivation::Kind::kAnyInBlock) continue;
    const Expr& vote = derivation.inputs.front();
    if (const Actor voter = OnlyThreadWith(vote)) relayed_[result] = In(voter, vote);
  }
}

Actor Leaders::OnlyThreadWith(const Expr& condition) const {
  const Expr own = In(std::nullopt, condition);
  const Answer some = solver_.FindQuickly(All({launch_.inputs.iterations.reached, own}));
  if (some.status != Answer::kFound) return std::nullopt;
  Substitution leader;
  for (const Variable& digit : trace_.threads.thread_digits) {
    leader[digit] = Expr(digit).Evaluate(some.values);
  }
  return Implies(own, Is(leader)) ? Actor(leader) : std::nullopt;
}

Variable Leaders::StandIn(const Variable& value, const std::string& whose) const {
  return *stand_ins_.emplace(value.name() + " of " + whose, value.range()).first;
}

Expr Leaders::In(const Actor& actor, const Expr& expr) const {
  Expr own = expr.Substitute(relayed_);
  if (!actor) return own;
  const Expr number = trace_.threads.ids.Linear(launch_.inputs.block).Substitute(*actor);
  SecondThread other(trace_, trace_.threads.thread_digits, SharedBy::kBlock);
  Substitution theirs = *actor;
  for (const Variable& variable : own.Variables()) {
    if (theirs.contains(variable) || other(variable) == variable) continue;
    theirs[variable] = StandIn(variable, "thread " + number.constant().ToString());
  }
  return own.Substitute(theirs);
}

Expr Leaders::Is(const Actor& actor) {
  std::vector<Expr> parts;
  for (const auto& [digit, value] : actor.value_or(Substitution())) {
    parts.push_back(Equal(digit, value));
  }
  return All(parts);
}

bool Leaders::Implies(const Expr& premise, const Expr& conclusion) const {
  return solver_.IsPlainlyImpossible(
      All({launch_.inputs.iterations.reached, trace_.threads.in_grid, premise, Not(conclusion)}));
}

bool Leaders::HasStandIn(const Expr& expr) const {
  return std::ranges::any_of(expr.Variables(), [&](auto& v) { return stand_ins_.contains(v); });
}

// The load gives what the leader has stored, if a barrier lies between the two, and any other store
// to those bytes comes before the leader's or after the load.
void Leaders::RelayThroughShared(const Access& load, const Variable& result) {
  const Access* source = nullptr;
  for (const Access& store : trace_.accesses()) {
    const bool fits = store.space == Space::kShared && store.offset == load.offset &&
                      store.width == load.width && !store.stored.empty() && store.loops.empty();
    if (fits && &store < &load) source = &store;
  }
  if (source == nullptr || !load.offset.IsConstant()) return;
  const Actor leader = LeaderOf(*source);
  if (!leader) return;
  const Expr loads = In(std::nullopt, load.guard);
  const Expr stored_in = In(leader, source->clock[kPhase]);
  const Expr loaded_in = In(std::nullopt, load.clock[kPhase]);
  if (!Implies(loads, All({In(leader, source->guard), Less(stored_in, loaded_in)}))) return;
  for (const Access& store : trace_.accesses()) {
    if (store.space != Space::kShared || !store.Writes() || &store == source) continue;
    SecondThread other(trace_, Joined(store.loops, trace_.threads.thread_digits), SharedBy::kBlock);
    const Expr overlaps = All({Less(other(store.offset), load.offset + load.width),
                               Less(load.offset, other(store.offset) + store.width)});
    if (overlaps.Is(0)) continue;
    const Expr phase = other(store.clock[kPhase]);
    const Expr is_earlier = store.IsAsync() ? 0 : Less(phase, stored_in);
    if (!Implies(All({loads, other(store.guard), overlaps}),
                 Any({is_earlier, Less(loaded_in, phase)}))) {
      return;
    }
  }
  const Int least = result.range().least;
  relayed_[result] = Wrapped(In(leader, source->stored[0]) - least, 8 * load.width) + least;
}

}  // namespace doorbell::verify
