#include "verify/launch/checkers/pair_race.h"

#include <algorithm>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/int.h"
#include "program/expr/expr.h"
#include "program/target/target.h"
#include "verify/launch/checkers/rows.h"
#include "verify/ledger/evidence.h"
#include "verify/ledger/phrase.h"
#include "verify/ledger/result.h"
#include "verify/trace/events.h"
#include "verify/trace/launch_inputs.h"
#include "verify/trace/loaded_facts.h"
#include "verify/trace/second_thread.h"
#include "verify/trace/threads.h"
#include "verify/trace/trace.h"

namespace doorbell::verify {
namespace {

// True where the two race.
Expr RaceOf(const TracedLaunch& launch, const HappensBefore& order, const AccessPair& pair,
            SecondThread& other) {
  const Expr overlap = pair.Overlap(other);
  // Strong accesses conflict only if one is for its own block alone.
  const Expr are_strangers =
      pair.a.IsStrong() && pair.b.IsStrong() ? other.Differs(launch.trace.threads.ids.block) : 1;
  const Expr violation =
      All({pair.overlay.premise, are_strangers, pair.a.guard, other(pair.b.guard),
           order.Unordered(pair.a, pair.lasts, pair.b, other), overlap});
  return All({violation, LoadedFacts(launch.trace, launch.inputs, violation, other)});
}

Expr WarpsDiffer(const TracedLaunch& launch, SecondThread& other) {
  const ThreadIds& ids = launch.trace.threads.ids;
  const Expr warp = ids.Linear(launch.inputs.block) / kWarpSize;
  return Any({other.Differs(ids.block), Not(Equal(warp, other(warp)))});
}

// Replays the thread of `values` up to `a`, and that of `others` up to `b`. Gives nothing unless
// both get there with nothing to order them.
std::optional<Explanation> ExplainRace(const TracedLaunch& launch, const HappensBefore& order,
                                       const AccessPair& pair, const Assignment& values,
                                       const Assignment& others, const ChosenBytes& chosen) {
  const Access& a = pair.a;
  const Access& b = pair.b;
  std::optional<std::string> lack = order.Confirm(a, values, pair.lasts, b, others, chosen);
  if (!lack || !launch.ReplayUpTo(a, values, chosen) || !launch.ReplayUpTo(b, others, chosen)) {
    return std::nullopt;
  }
  if (a.IsStrong() && b.IsStrong()) lack = "one of them is atomic only within its own block";
  Explanation why =
      launch.Blame(a, values,
                   Say("{}, while {}; they overlap, and {}", launch.Describe(a, values),
                       launch.Describe(b, others), *lack));
  const Int gap = pair.overlay.gap.Evaluate(values);
  Stretch& second = why.evidence->other.emplace(launch.TouchOf(b, others)).stretch;
  second = {second.begin + gap, second.end + gap};
  return why;
}

Proof::Explain ExplainerOf(const TracedLaunch& launch, const HappensBefore& order,
                           const AccessPair& pair, const SecondThread& other,
                           const Excuses& excuses, Proof& proof) {
  return [&](const Assignment& values) -> std::optional<Explanation> {
    const Assignment others = other.View(values);
    ChosenBytes chosen;
    launch.Choose(values, chosen);
    launch.Choose(others, chosen);
    std::optional<Explanation> why = ExplainRace(launch, order, pair, values, others, chosen);
    // Without a replay, nothing is known of what two stores put there.
    if (!why && !launch.trace.may_signal) return std::nullopt;
    std::optional<Phrase> doubt = excuses.Doubt(pair, values, others, chosen);
    if (!doubt) return why;
    proof.GiveUp(std::move(*doubt));
    return std::nullopt;
  };
}

}  // namespace

void CheckPair(const TracedLaunch& launch, const HappensBefore& order, const AccessPair& pair,
               Excuses& excuses, Proof& proof) {
  const Trace& trace = launch.trace;
  SecondThread other = pair.MakerOfB(trace);
  const std::vector<Rows> ways =
      pair.a.space == Space::kShared ? std::vector<Rows>() : InRows(pair.Distance(other));
  const auto falls_between = [&](const Rows& rows) {
    return FallsBetweenRows(rows, pair.Window());
  };
  if (std::ranges::any_of(ways, falls_between)) return;
  const Expr unordered =
      SteeredByRows(RaceOf(launch, order, pair, other), ways, launch.inputs, proof);
  const Expr race = excuses.Unexcused(pair, unordered, other, proof);
  proof.Decide(race, ExplainerOf(launch, order, pair, other, excuses, proof),
               Joined(trace.DigitsOf(pair.a), other.digits()), trace.Describe(pair.a.instruction),
               WarpsDiffer(launch, other));
}

void CheckPairAt(const TracedLaunch& launch, const HappensBefore& order, const AccessPair& pair,
                 Assignment threads, Excuses& excuses, Proof& proof) {
  SecondThread other = pair.MakerOfB(launch.trace);
  const Expr anywhere = RaceOf(launch, order, pair, other);
  const std::set<Variable> mentioned = All({proof.iterations().reached, anywhere}).Variables();
  for (const Variable& variable : proof.iterations().order) {
    if (mentioned.contains(variable)) threads.emplace(variable, variable.range().least);
  }
  const Substitution fixed(threads.begin(), threads.end());
  std::vector<Expr> there = {anywhere.Substitute(fixed)};
  for (const auto& [variable, value] : threads) there.push_back(Equal(variable, value));
  proof.Decide(excuses.Unexcused(pair, All(there), other, proof, fixed),
               ExplainerOf(launch, order, pair, other, excuses, proof));
}

}  // namespace doorbell::verify
