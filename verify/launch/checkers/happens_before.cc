#include "verify/launch/checkers/happens_before.h"
#include "program/target/target.h"
#include "verify/ledger/prover.h"

#include <algorithm>

namespace doorbell::verify {
namespace {

// Whether it is known, and the same for threads that differ only in `digits`.
bool IsCommon(const Summary& summary, const Expr& expr, const std::vector<Variable>& digits) {
  const std::set<Variable> mentioned = expr.Variables();
  return summary.trace.IsKnown(expr) &&
         std::ranges::none_of(digits, [&](auto& digit) { return mentioned.contains(digit); });
}

// Whether a thread and the `other` are sure to exit with the same count.
bool EndAlike(const Summary& summary, SecondThread other, Expr Clock::*count) {
  const std::vector<Exit>& exits = summary.trace.exits;
  const bool is_one_count = std::ranges::all_of(
      exits, [&](const Exit& exit) { return exit.clock.*count == exits.front().clock.*count; });
  return std::ranges::all_of(exits, [&](const Exit& exit) {
    return other(exit.clock.*count) == exit.clock.*count &&
           (is_one_count || other(exit.guard) == exit.guard);
  });
}

// A thread's count of landed copies speaks for the others' only if all pass every barrier alike.
bool BlockPublishesAlike(const Summary& summary) {
  const auto is_common = [&](const Expr& expr) {
    return IsCommon(summary, expr, summary.thread_digits);
  };
  return std::ranges::all_of(summary.trace.collectives,
                             [&](const Collective& c) {
                               return c.needs != Collective::Needs::kBlock || is_common(c.guard);
                             }) &&
         std::ranges::all_of(summary.trace.accesses, [&](const Access& a) {
           return is_common(a.clock.published) && is_common(a.clock.groups);
         });
}

Clock Renamed(const Clock& clock, SecondThread& other) {
  return {other(clock.phase),  other(clock.warp_phase), other(clock.groups),
          other(clock.landed), other(clock.published),  other(clock.warp_published)};
}

Expr IsEarlier(const Clock& first, const Clock& second, const Expr& same_warp) {
  return Any({Less(first.phase, second.phase), All({same_warp, Equal(first.phase, second.phase),
                                                    Less(first.warp_phase, second.warp_phase)})});
}

}  // namespace

Expr InOwnOrder(const Access& a, const Access& b, SecondThread& other, bool a_first) {
  std::vector<Expr> ours;
  std::vector<Expr> theirs;
  for (size_t depth = 0;
       depth < std::min(a.loops.size(), b.loops.size()) && a.loops[depth] == b.loops[depth];
       ++depth) {
    ours.emplace_back(a.loops[depth]);
    theirs.push_back(other(b.loops[depth]));
  }
  return a_first ? ComesBefore(ours, theirs, &a < &b) : ComesBefore(theirs, ours, &b < &a);
}

HappensBefore::HappensBefore(const SummarisedLaunch& launch)
    : launch_(launch),
      summary_(launch.summary),
      warp_(summary_.ids.Linear(launch.instance.block) / kWarpSize),
      block_ends_alike_(
          EndAlike(summary_, {summary_, summary_.thread_digits, SharedBy::kBlock}, &Clock::phase)),
      warps_end_alike_(
          EndAlike(summary_, {summary_, summary_.lane_digits, SharedBy::kWarp}, &Clock::phase) &&
          EndAlike(summary_, {summary_, summary_.lane_digits, SharedBy::kWarp},
                   &Clock::warp_phase)),
      block_publishes_alike_(BlockPublishesAlike(summary_)) {}

bool HappensBefore::AreInOtherPhases(const Access& a, const Access& b) const {
  if (!a.clock.phase.IsConstant() || !b.clock.phase.IsConstant() ||
      a.clock.phase == b.clock.phase) {
    return false;
  }
  const Access& first = a.clock.phase.constant() < b.clock.phase.constant() ? a : b;
  return block_ends_alike_ || first.ends_phase.Is(0);
}

Expr HappensBefore::LeavesEarly(const Access& first, const Clock& second,
                                const Expr& same_warp) const {
  const Expr misses_block =
      block_ends_alike_
          ? 0
          : All({Not(same_warp), first.ends_phase, Less(first.clock.phase, second.phase)});
  const Expr misses_warp =
      warps_end_alike_ ? 0
                       : All({same_warp, first.ends_warp_phase, IsEarlier(first.clock, second, 1)});
  return Any({misses_block, misses_warp});
}

Expr HappensBefore::IsInFlight(const Access& copy, const Clock& theirs,
                               const Expr& same_warp) const {
  std::vector<Expr> has_left;
  for (const Exit& exit : summary_.trace.exits) {
    if (!warps_end_alike_) has_left.push_back(All({exit.guard, IsEarlier(exit.clock, theirs, 1)}));
  }
  return All(
      {LessEqual(block_publishes_alike_ ? theirs.published : -1, copy.clock.groups),
       Any({Not(same_warp), Any(has_left), LessEqual(theirs.warp_published, copy.clock.groups)})});
}

bool HappensBefore::WarpPublishesAlike(const Access& copy, const Access& b) const {
  return IsCommon(summary_, b.clock.warp_published, summary_.lane_digits) &&
         IsCommon(summary_, copy.clock.groups, summary_.lane_digits);
}

Expr HappensBefore::Unordered(const Access& a, bool lasts, const Access& b,
                              SecondThread& other) const {
  const Expr threads_differ = other.Differs(summary_.ids.thread);
  const Expr same_warp = Equal(warp_, other(warp_));
  Access theirs = {.clock = {other(b.clock.phase), other(b.clock.warp_phase)}};
  if (!block_ends_alike_) theirs.ends_phase = other(b.ends_phase);
  if (!warps_end_alike_) theirs.ends_warp_phase = other(b.ends_warp_phase);
  const Expr b_leaves = LeavesEarly(theirs, a.clock, same_warp);
  if (!lasts) {
    const Expr in_step = Any({Equal(a.clock.warp_phase, theirs.clock.warp_phase), Not(same_warp)});
    const Expr meet = Any({All({Equal(a.clock.phase, theirs.clock.phase), in_step}), b_leaves,
                           LeavesEarly(a, theirs.clock, same_warp)});
    return Any({other.Differs(summary_.ids.block), All({threads_differ, meet})});
  }
  Clock clock = Renamed(b.clock, other);
  if (!WarpPublishesAlike(a, b)) clock.warp_published = -1;
  // A copy's load is checked at its start as any load is, which leaves what surely comes later.
  const Expr is_later = a.is_async ? Any({Not(IsEarlier(clock, a.clock, same_warp)), b_leaves})
                                   : IsEarlier(a.clock, clock, 1);
  return Select(threads_differ, All({is_later, IsInFlight(a, clock, same_warp)}),
                All({InOwnOrder(a, b, other, true), LessEqual(clock.landed, a.clock.groups)}));
}

bool HappensBefore::ExitsNext(const Access& access, const Assignment& values,
                              const ChosenBytes& chosen) const {
  const std::optional<Trace> so_far = launch_.ReplayUpTo(access, values, chosen);
  const std::optional<Trace> whole = launch_.Replay(
      values, [](const Access&) { return false; }, chosen);
  if (!so_far || !whole || whole->exits.empty() || whole->has_partial_syncs) return false;
  const Clock& then = so_far->accesses.back().clock;
  return std::ranges::all_of(whole->exits, [&](const Exit& exit) {
    return exit.clock.phase == then.phase && exit.clock.warp_phase == then.warp_phase;
  });
}

std::optional<std::string> HappensBefore::Confirm(const Access& a, const Assignment& values,
                                                  bool lasts, const Access& b,
                                                  const Assignment& others,
                                                  const ChosenBytes& chosen) const {
  if (launch_.graph.may_signal) return std::nullopt;
  const auto agree = [&](const Expr& id) { return id.Evaluate(values) == id.Evaluate(others); };
  const bool same_block = std::ranges::all_of(summary_.ids.block, agree);
  const bool same_warp = same_block && agree(warp_);
  const auto is_exact = [&](const Clock& clock, const Assignment& whose) {
    return summary_.trace.IsKnown(clock.warp_phase) && clock.landed.Evaluate(whose) != -1;
  };
  if ((lasts || same_warp) && (!is_exact(a.clock, values) || !is_exact(b.clock, others) ||
                               summary_.trace.has_partial_syncs)) {
    return std::nullopt;
  }
  const auto time = [&](const Clock& clock, const Assignment& whose) {
    return std::pair(clock.phase.Evaluate(whose), same_warp ? clock.warp_phase.Evaluate(whose) : 0);
  };
  const auto a_time = time(a.clock, values);
  const auto b_time = time(b.clock, others);
  const bool needs_exit = same_block && (b_time < a_time || (!lasts && a_time < b_time));
  if (needs_exit) {
    const bool exits =
        a_time < b_time ? ExitsNext(a, values, chosen) : ExitsNext(b, others, chosen);
    if (!exits) return std::nullopt;
    return "the earlier thread exits with no barrier, and an exit orders nothing";
  }
  if (!lasts) return "no barrier lies between them";
  const bool needs_warp_count =
      same_warp && b_time.second != 0 && !std::ranges::all_of(summary_.ids.thread, agree);
  const bool is_counted =
      WarpPublishesAlike(a, b) && warps_end_alike_ && b.clock.warp_published.Evaluate(others) != -1;
  if (!block_publishes_alike_ || (needs_warp_count && !is_counted)) return std::nullopt;
  return "no wait and barrier lies between them";
}

}  // namespace doorbell::verify
