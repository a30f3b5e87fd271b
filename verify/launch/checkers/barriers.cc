#include "verify/launch/checkers/barriers.h"

#include <algorithm>
#include <span>

#include "base/int.h"
#include "encoder/sass/instruction.h"
#include "encoder/sass/meeting.h"
#include "program/expr/expr.h"
#include "program/obligation_kind.h"
#include "program/target/target.h"
#include "verify/exec/setting.h"
#include "verify/trace/second_thread.h"
#include "verify/trace/summary.h"
#include "verify/trace/trace.h"

namespace doorbell::verify {
namespace {

using Needs = Collective::Needs;

constexpr auto kKind = ObligationKind::kBarrier;

// The phase of each time that a thread runs the instruction, if a replay can tell.
std::optional<std::vector<Int>> Visits(const SummarisedLaunch& launch, const Collective& collective,
                                       const Assignment& values, const ChosenBytes& chosen) {
  const std::optional<Trace> trace = launch.Replay(
      values, [](const Access&) { return false; }, chosen);
  if (!trace) return std::nullopt;
  std::vector<Int> phases;
  for (const Collective& made : trace->collectives) {
    if (made.instruction != collective.instruction) continue;
    if (!made.guard.Is(1) || !made.phase.IsConstant() || !made.loops.empty()) return std::nullopt;
    phases.push_back(made.phase.constant());
  }
  return phases;
}

class Check {
 public:
  Check(const SummarisedLaunch& launch, const Collective& collective, Prover& prover)
      : launch_(launch),
        summary_(launch.summary),
        own_(collective),
        prover_(prover),
        linear_(summary_.ids.Linear(launch.instance.block)) {}

  bool OfWarp() {
    SecondThread other(summary_, summary_.lane_digits, SharedBy::kWarp);
    const std::array<Int, 3>& block = launch_.instance.block;
    const Int threads = block[0] * block[1] * block[2];
    const Expr warp = linear_ / kWarpSize;
    const Expr same_warp = Equal(warp, other(warp));
    const Expr lane = other(linear_) % kWarpSize;
    // A mask may name lanes that were never launched, as it may those that have exited.
    const Expr is_absent =
        own_.needs == Needs::kNamedLanes
            ? 0
            : LessEqual(threads, warp * kWarpSize +
                                     (own_.needs == Needs::kOneLane ? own_.lanes : kWarpSize - 1));
    const Expr is_needed = own_.needs == Needs::kWholeWarp ? 1
                           : own_.needs == Needs::kOneLane ? Equal(lane, own_.lanes)
                                                           : IsNamed(lane);
    // A lane that must first pass one more barrier waits there for this one.
    const Expr is_held_up = All({other(own_.guard), Not(Equal(own_.phase, other(own_.phase)))});
    const Expr misses = Any({Misses(other), is_held_up, WaitsBeforeItsExit(other)});
    const auto explain = [&](const Assignment& values) -> std::optional<std::string> {
      if (!summary_.trace.IsKnown(own_.lanes)) return std::nullopt;
      if (is_absent.Evaluate(values) != 0) {
        const auto visits = Visits(launch_, own_, values, {});
        if (!visits || visits->empty()) return std::nullopt;
        return Reaches(values) + ", but its warp has fewer than 32 threads";
      }
      return ExplainMiss(values, other);
    };
    const Expr needs_other = All({same_warp, is_needed, other(Ballots())});
    if (!NamesItsOwnLane() ||
        !Decide(Any({is_absent, All({needs_other, misses})}), explain, other)) {
      return false;
    }
    return MasksAgree(other, needs_other) && AreTogether(other, needs_other);
  }

  // Each thread's nth barrier is the same instruction, or one that may stand for it in another
  // warp; or it has no nth.
  bool OfBlock() {
    for (const Collective& another : summary_.trace.collectives) {
      if (another.needs != Needs::kBlock || &another <= &own_ ||
          another.instruction == own_.instruction) {
        continue;
      }
      if (IsAlike(own_) && IsAlike(another)) continue;
      SecondThread other(summary_, Joined(another.loops, summary_.thread_digits), SharedBy::kAll);
      const bool may_meet =
          sass::MayMeetAtBoth(launch_.kernel.code, own_.instruction, another.instruction);
      const Expr warp = linear_ / kWarpSize;
      const auto explain = [&](const Assignment& values) -> std::optional<std::string> {
        // PTX allows that within one warp too, but it is not followed.
        if (may_meet) return std::nullopt;
        const Assignment others = other.View(values);
        const auto waits = [&](const Collective& at, const Assignment& who) {
          const auto visits = Visits(launch_, at, who, Choices(values, other));
          return visits && std::ranges::count(*visits, own_.phase.Evaluate(values)) > 0;
        };
        if (!waits(own_, values) || !waits(another, others)) return std::nullopt;
        return fmt::format("{}, while {} waits at {}", Reaches(values),
                           launch_.DescribeThread(others),
                           launch_.kernel.Describe(another.instruction));
      };
      if (!Decide(All({other(another.guard), Equal(own_.phase, other(another.phase)),
                       may_meet ? Equal(warp, other(warp)) : 1}),
                  explain, other)) {
        return false;
      }
    }
    return LeavesNoLaneWaiting() && ArrivesInOneGroup();
  }

 private:
  bool AreTogether(SecondThread& other, const Expr& needs_other) {
    std::vector<Expr> parted;
    parted.reserve(own_.apart.size());
    for (const Expr& cause : own_.apart) parted.push_back(Not(Equal(cause, other(cause))));
    return prover_.RuleOut(
        kKind, launch_.instance.place, All({own_.guard, needs_other, Any(parted)}),
        fmt::format("lanes may have diverged before {}; a BSYNC or WARPSYNC would gather them",
                    Subject()));
  }

  // ptxas gathers a warp before every BAR, unless it knows that the lanes agree.
  bool ArrivesInOneGroup() {
    if (own_.apart.empty()) return true;
    SecondThread other(summary_, summary_.lane_digits, SharedBy::kWarp);
    const Expr warp = linear_ / kWarpSize;
    return AreTogether(other, All({Equal(warp, other(warp)), other(own_.guard)}));
  }

  // Whether all threads of a block reach it in the same trips, and at the same phase.
  bool IsAlike(const Collective& collective) const {
    SecondThread other(summary_, summary_.thread_digits, SharedBy::kBlock);
    return other(collective.guard) == collective.guard &&
           other(collective.phase) == collective.phase;
  }

  // A lane that skips the barrier would wait, here or at a BSYNC, for those that do not.
  bool LeavesNoLaneWaiting() {
    SecondThread other(summary_, summary_.lane_digits, SharedBy::kWarp);
    const Expr warp = linear_ / kWarpSize;
    const Expr misses = Misses(other);
    const auto explain = [&](const Assignment& values) { return ExplainMiss(values, other); };
    return Decide(All({Equal(warp, other(warp)), misses}), explain, other);
  }

  // A lane that is excused because it exits never gets there, if a barrier holds it for this one.
  Expr WaitsBeforeItsExit(SecondThread& other) const {
    if (own_.excused.Is(0) || other(own_.guard) == own_.guard) return 0;
    std::vector<Expr> waits;
    for (const Collective& barrier : std::span(summary_.trace.collectives.data(), &own_)) {
      if (barrier.needs != Needs::kBlock) continue;
      waits.push_back(All({other(barrier.guard), LessEqual(own_.phase, other(barrier.phase))}));
    }
    return All({other(own_.excused), Any(waits)});
  }

  // What is known of the ballots that the mask is made from.
  Expr Ballots() const {
    std::vector<Expr> facts;
    for (const Variable& variable : own_.lanes.Variables()) {
      const auto ballot = summary_.trace.ballots.find(variable);
      if (ballot != summary_.trace.ballots.end()) facts.push_back(ballot->second);
    }
    return All(facts);
  }

  // PTX leaves a mask undefined unless it names the lane that gives it.
  bool NamesItsOwnLane() {
    if (own_.needs != Needs::kNamedLanes) return true;
    const Expr lane = linear_ % kWarpSize;
    const auto explain = [&](const Assignment& values) -> std::optional<std::string> {
      const std::optional<Trace> trace =
          launch_.Replay(values, [](const Access&) { return false; });
      if (!trace) return std::nullopt;
      for (const Collective& made : trace->collectives) {
        if (made.instruction != own_.instruction || !made.guard.Is(1) || !made.lanes.IsConstant()) {
          continue;
        }
        const uint64_t mask = made.lanes.constant().LowBits();
        if ((mask >> lane.Evaluate(values).As<int>() & 1) != 0) continue;
        return fmt::format("{} with the mask {:#010x}, which leaves out its own lane",
                           Reaches(values), mask);
      }
      return std::nullopt;
    };
    return prover_.Decide(kKind, launch_.instance.place,
                          All({own_.guard, Ballots(), Not(IsNamed(lane))}), explain,
                          Joined(summary_.block_digits, summary_.thread_digits), Subject());
  }

  // A WARPSYNC meets only lanes that give the same mask.
  bool MasksAgree(SecondThread& other, const Expr& names_other) {
    if (launch_.kernel.code[own_.instruction]->op != sass::Op::kWarpsync) return true;
    const Expr differs =
        All({names_other, other(own_.guard), Not(Equal(own_.lanes, other(own_.lanes)))});
    const Place& place = launch_.instance.place;
    return prover_.RuleOut(
        kKind, place, All({place.context.reached, own_.guard, differs}),
        fmt::format("at {}, a lane's mask may name one that gives another mask", Subject()));
  }

  std::optional<std::string> ExplainMiss(const Assignment& values,
                                         const SecondThread& other) const {
    const ChosenBytes chosen = Choices(values, other);
    const auto visits = Visits(launch_, own_, values, chosen);
    if (!visits || visits->empty() ||
        Visits(launch_, own_, other.View(values), chosen).value_or(*visits) == *visits) {
      return std::nullopt;
    }
    return fmt::format("{} without {} of the same warp", Reaches(values),
                       launch_.DescribeThread(other.View(values)));
  }

  Expr Misses(SecondThread& other) const {
    return other(own_.guard) == own_.guard
               ? 0
               : All({Not(other(own_.guard)), Not(other(own_.excused))});
  }

  Expr IsNamed(const Expr& lane) const {
    if (own_.lanes.Is(UINT32_MAX)) return 1;
    std::vector<Expr> ways;
    ways.reserve(kWarpSize);
    for (int bit = 0; bit < kWarpSize; ++bit) {
      ways.push_back(All({Equal(lane, bit), own_.lanes / Int::Pow2(bit) % 2}));
    }
    return Any(ways);
  }

  ChosenBytes Choices(const Assignment& values, const SecondThread& other) const {
    ChosenBytes chosen;
    launch_.Choose(values, chosen);
    launch_.Choose(other.View(values), chosen);
    return chosen;
  }

  bool Decide(const Expr& violation, const Prover::Explain& explain, const SecondThread& other) {
    return prover_.Decide(
        kKind, launch_.instance.place, All({own_.guard, violation}), explain,
        Joined(Joined(summary_.block_digits, summary_.thread_digits), other.digits()), Subject());
  }

  std::string Subject() const { return launch_.kernel.Describe(own_.instruction); }
  std::string Reaches(const Assignment& values) const {
    return fmt::format("{} reaches {}", launch_.DescribeThread(values), Subject());
  }

  const SummarisedLaunch& launch_;
  const Summary& summary_;
  const Collective& own_;
  Prover& prover_;
  Expr linear_;
};

}  // namespace

bool CheckCollectives(const SummarisedLaunch& launch, Prover& prover) {
  bool proved = true;
  for (const Collective& collective : launch.summary.trace.collectives) {
    Check check(launch, collective, prover);
    proved &= collective.needs == Needs::kBlock ? check.OfBlock() : check.OfWarp();
  }
  return proved;
}

}  // namespace doorbell::verify
