#include "verify/launch/checkers/lane_meetings.h"

#include <algorithm>
#include <functional>
#include <optional>
#include <span>

#include "base/int.h"
#include "program/target/target.h"
#include "verify/ledger/proof.h"
#include "verify/trace/clock.h"
#include "verify/trace/tiles.h"
#include "verify/trace/trace.h"

namespace doorbell::verify {
namespace {

// A replay looks no further than this many accesses, nor at more than a few times that one is made.
constexpr size_t kReplayedAccesses = 2048;
constexpr size_t kReplayedTimes = 4;

size_t CommonDepth(const std::vector<Variable>& a, const std::vector<Variable>& b) {
  return std::ranges::mismatch(a, b).in1 - a.begin();
}

// One of the two threads, with its access.
struct Party {
  const Access& access;
  std::function<Expr(const Expr&)> named;  // Gives what is in the trace the names of this thread.
  std::string_view label;

  std::vector<Expr> Trips(size_t depth) const {
    std::vector<Expr> trips;
    for (const Variable& trip : std::span(access.loops).first(depth)) trips.push_back(named(trip));
    return trips;
  }
  bool IsEarlierInCode(const Collective& meeting) const {
    return access.clock[kSyncPointsBefore].constant() < meeting.clock[kSyncPointsBefore].constant();
  }
};

// Where two lanes of a warp both run `meeting`, together, in the trips of the host's access.
Expr RunTogether(const Trace& trace, const Collective& meeting, const Party& host,
                 const Party& guest) {
  std::vector<Expr> conditions = {host.named(meeting.guard)};
  std::vector<Variable> differing;
  for (const Variable& digit : trace.threads.lane_digits) {
    if (std::ranges::count(meeting.apart, Expr(digit)) == 0) {
      differing.push_back(digit);
    } else {
      conditions.push_back(Equal(host.named(digit), guest.named(digit)));
    }
  }
  // The guest's own opaque values have names only in the trips of its own access.
  const size_t depth = meeting.loops.size();
  std::vector<Expr> same_trips = {CommonDepth(meeting.loops, guest.access.loops) == depth};
  for (size_t i = 0; i < depth; ++i) {
    same_trips.push_back(Equal(host.named(meeting.loops[i]), guest.named(meeting.loops[i])));
  }
  SecondThread lane_mate(trace, differing, SharedBy::kWarp);
  const auto in_guest = [&](const Expr& expr) {
    Substitution names;
    for (const Variable& v : expr.Variables()) {
      const Variable in_that_trip(fmt::format("{} beside {}", v.name(), host.label), v.range());
      names[v] = lane_mate(v) == v  ? host.named(v)
                 : trace.IsKnown(v) ? guest.named(v)
                                    : Select(All(same_trips), guest.named(v), in_that_trip);
    }
    return expr.Substitute(names);
  };
  conditions.push_back(in_guest(meeting.guard));
  for (const Expr& cause : meeting.apart) {
    conditions.push_back(Equal(host.named(cause), in_guest(cause)));
  }
  return All(conditions);
}

// Adds the ways in which a meeting puts the first's access before the second's.
void AddWays(const Trace& trace, const Party& first, const Party& second, std::vector<Expr>& ways) {
  struct Way {
    const Party* host;
    Expr in_time;
    const Collective* meeting;
  };
  std::vector<Way> tried;
  const auto add = [&](const Collective& meeting, const Party& host, const Party& guest, bool tie) {
    if (CommonDepth(meeting.loops, host.access.loops) < meeting.loops.size()) return;
    const size_t depth = CommonDepth(meeting.loops, guest.access.loops);
    const Expr in_time = ComesBefore(first.Trips(depth), second.Trips(depth), tie);
    const auto is_alike = [&](const Way& way) {
      return way.host == &host && way.in_time == in_time && way.meeting->guard == meeting.guard &&
             way.meeting->apart == meeting.apart && way.meeting->loops == meeting.loops;
    };
    if (in_time.Is(0) || std::ranges::any_of(tried, is_alike)) return;
    tried.push_back({&host, in_time, &meeting});
    ways.push_back(All({in_time, RunTogether(trace, meeting, host, guest)}));
  };
  for (const Collective& meeting : trace.collectives()) {
    if (meeting.needs != Collective::Needs::kNothing || meeting.clock[kSyncPointsBefore].Is(0)) {
      continue;
    }
    const bool follows_first = first.IsEarlierInCode(meeting);
    const bool precedes_second = !second.IsEarlierInCode(meeting);
    if (follows_first) add(meeting, first, second, precedes_second);
    if (precedes_second) add(meeting, second, first, follows_first);
  }
}

// A meeting in a replay, and a mask that holds every lane that it may be with.
struct Met {
  size_t instruction;
  uint64_t lanes;

  friend bool operator==(const Met&, const Met&) = default;
};

// What one lane does in one phase of its block, as far as a replay can tell.
struct History {
  std::vector<Met> meetings;
  std::vector<size_t> times;  // How many of those come before it makes the access, each time.
};

class WarpReplays {
 public:
  WarpReplays(const TracedLaunch& launch, Int phase, const ChosenBytes& chosen)
      : launch_(launch),
        linear_(launch.trace.threads.ids.Linear(launch.inputs.block)),
        phase_(phase),
        chosen_(chosen) {}

  int LaneOf(const Assignment& values) const {
    return (linear_.Evaluate(values) % kWarpSize).As<int>();
  }

  History HistoryOf(const Access& access, const Assignment& values) const {
    size_t accesses = 0;
    const auto is_enough = [&](const Access& made) {
      return ++accesses > kReplayedAccesses || made.clock[kPhase].Range().least > phase_;
    };
    const std::optional<Trace> run = launch_.Replay(values, is_enough, chosen_);
    History history;
    if (!run) return history;
    const Int offset = access.offset.Evaluate(values);
    for (const Event& event : run->events) {
      const auto* made = std::get_if<Access>(&event);
      if (made != nullptr && made->instruction == access.instruction && made->guard.Is(1) &&
          made->part == access.part && made->offset.Is(offset) && made->clock[kPhase].Is(phase_) &&
          history.times.size() < kReplayedTimes) {
        history.times.push_back(history.meetings.size());
      }
      const auto* met = std::get_if<Collective>(&event);
      if (met == nullptr || met->needs != Collective::Needs::kNothing) continue;
      if (!met->clock[kPhase].Range().Contains(phase_)) continue;
      if (!met->guard.Is(1) || !met->company.IsConstant() || !met->clock[kPhase].IsConstant()) {
        break;
      }
      history.meetings.push_back({met->instruction, met->company.constant().LowBits()});
    }
    return history;
  }

  // Whether the lanes that this one has met since it last met `stranger` have had just the same
  // meetings, so that they cannot have heard from `stranger` either.
  bool HearsNothing(const Access& access, const Assignment& values, std::span<const Met> before,
                    int stranger) const {
    uint64_t heard = 0;
    for (const Met& met : before) heard = (met.lanes >> stranger & 1) != 0 ? 0 : heard | met.lanes;
    const Tiles tiles(launch_.trace.threads, linear_);
    for (int lane = 0; lane < kWarpSize; ++lane) {
      if ((heard >> lane & 1) == 0 || lane == LaneOf(values)) continue;
      Assignment theirs = values;
      for (const auto& [digit, value] : tiles.DigitsAt(lane)) {
        theirs[digit] = value.Evaluate(values);
      }
      if (LaneOf(theirs) != lane) continue;  // It was never launched.
      const std::vector<Met> meetings = HistoryOf(access, theirs).meetings;
      if (std::ranges::mismatch(before, meetings).in1 != before.end()) return false;
    }
    return true;
  }

 private:
  const TracedLaunch& launch_;
  Expr linear_;
  Int phase_;
  const ChosenBytes& chosen_;
};

std::vector<size_t> MeetingsWith(std::span<const Met> meetings, int lane) {
  std::vector<size_t> instructions;
  for (const Met& met : meetings) {
    if ((met.lanes >> lane & 1) != 0) instructions.push_back(met.instruction);
  }
  return instructions;
}

// Whether the nth time that one lane runs a meeting is the nth time for the other too.
bool CountAlike(const Trace& trace, const Assignment& values, const Assignment& others) {
  std::vector<Variable> differing = trace.threads.lane_digits;
  std::erase_if(differing, [&](const Expr& d) { return d.Evaluate(values) == d.Evaluate(others); });
  SecondThread other(trace, differing, SharedBy::kWarp);
  const auto meetings = trace.collectives();
  return std::ranges::all_of(meetings, [&](const Collective& meeting) {
    const auto is_again = [&](const Collective& c) {
      return c.needs == meeting.needs && c.instruction == meeting.instruction;
    };
    return meeting.needs != Collective::Needs::kNothing || other(meeting.guard) == meeting.guard ||
           (meeting.loops.empty() && std::ranges::count_if(meetings, is_again) == 1);
  });
}

}  // namespace

Expr MeetBetween(const TracedLaunch& launch, const Access& a, const Access& b,
                 SecondThread& other) {
  const Party ours{a, [](const Expr& expr) { return expr; }, "the first"};
  const Party theirs{b, [&](const Expr& expr) { return other(expr); }, "the other"};
  std::vector<Expr> ways;
  AddWays(launch.trace, ours, theirs, ways);
  AddWays(launch.trace, theirs, ours, ways);
  if (ways.empty()) return 0;
  const Expr warp = launch.trace.threads.ids.Linear(launch.inputs.block) / kWarpSize;
  return All({Equal(warp, other(warp)), Any(ways)});
}

bool RunWithoutMeeting(const TracedLaunch& launch, const Access& a, const Assignment& values,
                       const Access& b, const Assignment& others, const ChosenBytes& chosen) {
  const Int phase = a.clock[kPhase].Evaluate(values);
  if (phase != b.clock[kPhase].Evaluate(others) || !CountAlike(launch.trace, values, others)) {
    return false;
  }
  const WarpReplays warp(launch, phase, chosen);
  const History ours = warp.HistoryOf(a, values);
  const History theirs = warp.HistoryOf(b, others);
  const int our_lane = warp.LaneOf(values);
  const int their_lane = warp.LaneOf(others);
  for (const size_t our_time : ours.times) {
    for (const size_t their_time : theirs.times) {
      const auto before_a = std::span(ours.meetings).first(our_time);
      const auto before_b = std::span(theirs.meetings).first(their_time);
      if (MeetingsWith(before_a, their_lane) == MeetingsWith(before_b, our_lane)) {
        return warp.HearsNothing(a, values, before_a, their_lane) &&
               warp.HearsNothing(b, others, before_b, our_lane);
      }
    }
  }
  return false;
}

}  // namespace doorbell::verify
