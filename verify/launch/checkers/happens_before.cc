#include "verify/launch/checkers/happens_before.h"

#include <algorithm>

#include "program/target/target.h"
#include "verify/launch/checkers/lane_meetings.h"
#include "verify/ledger/proof.h"

namespace doorbell::verify {
namespace {

// Whether `expr` is known, and the same for threads that differ only in `digits`.
bool IsCommon(const Trace& trace, const Expr& expr, const std::vector<Variable>& digits) {
  const std::set<Variable> mentioned = expr.Variables();
  return trace.IsKnown(expr) &&
         std::ranges::none_of(digits, [&](auto& digit) { return mentioned.contains(digit); });
}

// Whether a thread and the `other` are sure to exit with the same count.
bool EndAlike(const Trace& trace, SecondThread other, const Counter& count) {
  const auto exits = trace.exits();
  const bool is_one_count = std::ranges::all_of(exits, [&](const Exit& exit) {
    return exit.clock[count] == exits.front().get().clock[count];
  });
  return std::ranges::all_of(exits, [&](const Exit& exit) {
    return other(exit.clock[count]) == exit.clock[count] &&
           (is_one_count || other(exit.guard) == exit.guard);
  });
}

// A thread's count of landed copies speaks for the others' only if all pass every barrier alike.
bool BlockPublishesAlike(const Trace& trace) {
  const auto is_common = [&](const Expr& expr) {
    return IsCommon(trace, expr, trace.threads.thread_digits);
  };
  return std::ranges::all_of(trace.collectives(),
                             [&](const Collective& c) {
                               return c.needs != Collective::Needs::kBlock || is_common(c.guard);
                             }) &&
         std::ranges::all_of(trace.accesses(), [&](const Access& a) {
           return is_common(a.clock[kCopiesPublished]) && is_common(a.clock[kCopiesClosed]);
         });
}

Expr IsEarlier(const Clock& first, const Clock& second, const Expr& same_warp) {
  return Any(
      {Less(first[kPhase], second[kPhase]), All({same_warp, Equal(first[kPhase], second[kPhase]),
                                                 Less(first[kWarpPhase], second[kWarpPhase])})});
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

HappensBefore::HappensBefore(const TracedLaunch& launch)
    : launch_(launch),
      trace_(launch.trace),
      warp_(trace_.threads.ids.Linear(launch.inputs.block) / kWarpSize),
      block_ends_alike_(
          EndAlike(trace_, {trace_, trace_.threads.thread_digits, SharedBy::kBlock}, kPhase)),
      warps_end_alike_(
          EndAlike(trace_, {trace_, trace_.threads.lane_digits, SharedBy::kWarp}, kPhase) &&
          EndAlike(trace_, {trace_, trace_.threads.lane_digits, SharedBy::kWarp}, kWarpPhase)),
      block_publishes_alike_(BlockPublishesAlike(trace_)) {
  if (HasPartialBarriers(trace_)) walk_.emplace(launch);
}

bool HappensBefore::HaveOneTime(const Access& a, const Access& b) const {
  return a.clock == b.clock && a.loops == b.loops && a.IsAsync() == b.IsAsync() &&
         (block_ends_alike_ || a.ends_phase == b.ends_phase) &&
         (warps_end_alike_ || a.ends_warp_phase == b.ends_warp_phase);
}

Expr HappensBefore::LeavesEarly(const Departure& first, const Clock& second,
                                const Expr& same_warp) const {
  const Expr misses_block =
      block_ends_alike_
          ? 0
          : All({Not(same_warp), first.ends_phase, Less(first.clock[kPhase], second[kPhase])});
  const Expr misses_warp =
      warps_end_alike_ ? 0
                       : All({same_warp, first.ends_warp_phase, IsEarlier(first.clock, second, 1)});
  return Any({misses_block, misses_warp});
}

Expr HappensBefore::IsInFlight(const Access& copy, const Clock& theirs,
                               const Expr& same_warp) const {
  std::vector<Expr> has_left;
  for (const Exit& exit : trace_.exits()) {
    if (!warps_end_alike_) has_left.push_back(All({exit.guard, IsEarlier(exit.clock, theirs, 1)}));
  }
  return All(
      {LessEqual(block_publishes_alike_ ? theirs[kCopiesPublished] : -1, copy.clock[kCopiesClosed]),
       Any({Not(same_warp), Any(has_left),
            LessEqual(theirs[kCopiesPublishedInWarp], copy.clock[kCopiesClosed])})});
}

bool HappensBefore::WarpPublishesAlike(const Access& copy, const Access& b) const {
  return IsCommon(trace_, b.clock[kCopiesPublishedInWarp], trace_.threads.lane_digits) &&
         IsCommon(trace_, copy.clock[kCopiesClosed], trace_.threads.lane_digits);
}

Expr HappensBefore::PartsOrder(const Access& a, const Access& b, SecondThread& other) const {
  if (!walk_) return MeetBetween(launch_, a, b, other);
  const auto ours = [](const Expr& expr) { return expr; };
  const auto theirs = [&](const Expr& expr) { return other(expr); };
  return Any({MeetBetween(launch_, a, b, other), walk_->Precedes(a, ours, b, theirs),
              walk_->Precedes(b, theirs, a, ours)});
}

Expr HappensBefore::Unordered(const Access& a, bool lasts, const Access& b,
                              SecondThread& other) const {
  const Expr threads_differ = other.Differs(trace_.threads.ids.thread);
  const Expr same_warp = Equal(warp_, other(warp_));
  Departure theirs;
  theirs.clock.Set(kPhase, other(b.clock[kPhase])).Set(kWarpPhase, other(b.clock[kWarpPhase]));
  if (!block_ends_alike_) theirs.ends_phase = other(b.ends_phase);
  if (!warps_end_alike_) theirs.ends_warp_phase = other(b.ends_warp_phase);
  const Expr b_leaves = LeavesEarly(theirs, a.clock, same_warp);
  if (!lasts) {
    const Expr in_step =
        Any({Equal(a.clock[kWarpPhase], theirs.clock[kWarpPhase]), Not(same_warp)});
    const Expr meet =
        Any({All({Equal(a.clock[kPhase], theirs.clock[kPhase]), in_step}), b_leaves,
             LeavesEarly({a.clock, a.ends_phase, a.ends_warp_phase}, theirs.clock, same_warp)});
    return Any({other.Differs(trace_.threads.ids.block),
                meet.Is(0) ? 0 : All({threads_differ, meet, Not(PartsOrder(a, b, other))})});
  }
  Clock clock = other(b.clock);
  if (!WarpPublishesAlike(a, b)) clock.Set(kCopiesPublishedInWarp, -1);
  // A copy's read is also checked as an ordinary load at its start. So here only accesses that
  // surely come later matter.
  const Expr is_later = a.IsAsync() ? Any({Not(IsEarlier(clock, a.clock, same_warp)), b_leaves})
                                    : IsEarlier(a.clock, clock, 1);
  return Select(threads_differ, All({is_later, IsInFlight(a, clock, same_warp)}),
                All({InOwnOrder(a, b, other, true),
                     LessEqual(clock[kCopiesLanded], a.clock[kCopiesClosed])}));
}

bool HappensBefore::ExitsNext(const Access& access, const Assignment& values,
                              const ChosenBytes& chosen) const {
  const std::optional<Trace> so_far = launch_.ReplayUpTo(access, values, chosen);
  const std::optional<Trace> whole = launch_.Replay(
      values, [](const Access&) { return false; }, chosen);
  if (!so_far || !whole || whole->exits().empty() || whole->has_partial_syncs) return false;
  const Clock then = so_far->accesses().back().get().clock;
  return std::ranges::all_of(whole->exits(), [&](const Exit& exit) {
    return exit.clock[kPhase] == then[kPhase] && exit.clock[kWarpPhase] == then[kWarpPhase];
  });
}

bool HappensBefore::ExitsBeforeItLands(const Access& copy, const Assignment& values,
                                       const ChosenBytes& chosen) const {
  const std::optional<Trace> so_far = launch_.ReplayUpTo(copy, values, chosen);
  const std::optional<Trace> whole = launch_.Replay(
      values, [](const Access&) { return false; }, chosen);
  if (!so_far || !whole || whole->exits().empty()) return false;
  const Expr group = so_far->accesses().back().get().clock[kCopiesClosed];
  return std::ranges::all_of(whole->exits(), [&](const Exit& exit) {
    const Expr& landed = exit.clock[kCopiesLanded];
    return All({LessEqual(0, landed), LessEqual(landed, group)}).Is(1);
  });
}

std::optional<std::string> HappensBefore::Confirm(const Access& a, const Assignment& values,
                                                  bool lasts, const Access& b,
                                                  const Assignment& others,
                                                  const ChosenBytes& chosen) const {
  const auto agree = [&](const Expr& id) { return id.Evaluate(values) == id.Evaluate(others); };
  const bool same_block = std::ranges::all_of(trace_.threads.ids.block, agree);
  const bool same_warp = same_block && agree(warp_);
  const auto is_exact = [&](const Clock& clock, const Assignment& whose) {
    return trace_.IsKnown(clock[kWarpPhase]) && clock[kCopiesLanded].Evaluate(whose) != -1;
  };
  if ((lasts || same_warp) &&
      (!is_exact(a.clock, values) || !is_exact(b.clock, others) || trace_.has_partial_syncs)) {
    if (lasts || walk_ || !RunWithoutMeeting(launch_, a, values, b, others, chosen)) {
      return std::nullopt;
    }
    return "no barrier, and no sync of lanes that takes in both, lies between them";
  }
  if (same_block && walk_) return std::nullopt;
  const auto time = [&](const Clock& clock, const Assignment& whose) {
    return std::pair(clock[kPhase].Evaluate(whose),
                     same_warp ? clock[kWarpPhase].Evaluate(whose) : 0);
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
      same_warp && b_time.second != 0 && !std::ranges::all_of(trace_.threads.ids.thread, agree);
  const bool is_counted = WarpPublishesAlike(a, b) && warps_end_alike_ &&
                          b.clock[kCopiesPublishedInWarp].Evaluate(others) != -1;
  if (block_publishes_alike_ && (!needs_warp_count || is_counted)) {
    return "no wait and barrier lies between them";
  }
  if (!ExitsBeforeItLands(a, values, chosen)) return std::nullopt;
  return "the first thread exits without waiting for its copy";
}

}  // namespace doorbell::verify
