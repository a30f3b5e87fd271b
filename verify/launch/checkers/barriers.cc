#include "verify/launch/checkers/barriers.h"

#include <algorithm>
#include <span>

#include "base/int.h"
#include "program/expr/expr.h"
#include "program/target/target.h"
#include "program/verdict.h"
#include "verify/launch/checkers/barrier_walk.h"
#include "verify/ledger/place.h"
#include "verify/trace/clock.h"
#include "verify/trace/events.h"
#include "verify/trace/launch_inputs.h"
#include "verify/trace/second_thread.h"
#include "verify/trace/threads.h"
#include "verify/trace/tiles.h"
#include "verify/trace/trace.h"

namespace doorbell::verify {
namespace {

using Needs = Collective::Needs;

// The phase of each time that a thread runs the instruction, if a replay can tell.
std::optional<std::vector<Int>> Visits(const TracedLaunch& launch, const Collective& collective,
                                       const Assignment& values, const ChosenBytes& chosen) {
  const std::optional<Trace> trace = launch.Replay(
      values, [](const Access&) { return false; }, chosen);
  if (!trace) return std::nullopt;
  std::vector<Int> phases;
  for (const Collective& made : trace->collectives()) {
    if (made.instruction != collective.instruction || made.needs != collective.needs) continue;
    if (!made.guard.Is(1) || !made.clock[kPhase].IsConstant() || !made.loops.empty()) {
      return std::nullopt;
    }
    phases.push_back(made.clock[kPhase].constant());
  }
  return phases;
}

// In a replay, a mask is a number or a ballot, of which only the thread's own vote is known.
std::optional<std::string> HowMaskOmits(const Trace& run, const Expr& mask, Int lane) {
  if (mask.IsConstant()) {
    if (!HasBit(mask, lane).Is(0)) return std::nullopt;
    return fmt::format("with the mask {:#010x}, which leaves out its own lane",
                       mask.constant().LowBits());
  }
  const Variable ballot = *mask.Variables().begin();
  if (mask != ballot || !run.FactsAbout(mask).Substitute({{ballot, UINT32_MAX}}).Is(0)) {
    return std::nullopt;
  }
  return "with a mask from a ballot in which it voted no, so the mask leaves out its own lane";
}

// Each step returns whether it holds, since the next rests on it.
class CollectiveCheck {
 public:
  CollectiveCheck(const TracedLaunch& launch, const Collective& collective, Proof& proof)
      : launch_(launch),
        trace_(launch.trace),
        own_(collective),
        proof_(proof),
        linear_(trace_.threads.ids.Linear(launch.inputs.block)),
        tiles_(trace_.threads, linear_),
        tile_(own_.needs == Needs::kNamedLanes ? tiles_.SizeNamedBy(own_.lanes) : std::nullopt) {}

  bool OfWarp() {
    const int span = own_.needs == Needs::kOneLane ? tiles_.SizeThatHolds(own_.lanes)
                                                   : tile_.value_or(kWarpSize);
    SecondThread other(trace_, tiles_.DigitsWithin(span), SharedBy::kWarp);
    const std::array<Int, 3>& block = launch_.inputs.block;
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
    const Expr is_held_up =
        All({other(own_.guard), Not(Equal(own_.clock[kPhase], other(own_.clock[kPhase])))});
    const Expr misses = Any({Misses(other), is_held_up, WaitsBeforeItsExit(other)});
    const auto explain = [&](const Assignment& values) -> std::optional<std::string> {
      if (!trace_.IsKnown(own_.lanes)) return std::nullopt;
      if (is_absent.Evaluate(values) != 0) {
        const auto visits = Visits(launch_, own_, values, {});
        if (!visits || visits->empty()) return std::nullopt;
        return Reaches(values) + ", but its warp has fewer than 32 threads";
      }
      return ExplainMiss(values, other);
    };
    const Expr needs_other = All({same_warp, is_needed, other(trace_.FactsAbout(own_.lanes))});
    if (IsTooHard() || !NamesItsOwnLane() ||
        !Decide(Any({is_absent, All({needs_other, misses})}), explain, other)) {
      return false;
    }
    return MasksAgree(other, needs_other) && AreTogether(other, needs_other);
  }

  // PTX leaves a shuffle undefined if it reads a lane that its mask does not name.
  bool ReadsWithinItsTile() {
    const std::optional<int> size = tiles_.SizeNamedBy(own_.company);
    if (!size || *size == kWarpSize || !trace_.IsKnown(own_.lanes) ||
        tiles_.SizeThatHolds(own_.lanes) <= *size) {
      return true;
    }
    const auto explain = [&](const Assignment& values) {
      return ExplainByOwnRun(
          values, [&](const Trace&, const Collective& made) -> std::optional<std::string> {
            if (!made.company.IsConstant() || !HasBit(made.company, made.lanes).Is(0)) {
              return std::nullopt;
            }
            return fmt::format("and reads lane {}, which its mask {:#010x} leaves out",
                               made.lanes.Evaluate(), made.company.constant().LowBits());
          });
    };
    return proof_.Decide(
        All({own_.guard, Not(Equal(own_.lanes / *size, linear_ % kWarpSize / *size))}), explain,
        Joined(trace_.threads.block_digits, trace_.threads.thread_digits), Subject());
  }

  // Each thread's nth barrier is the same instruction, or one that may stand for it in another
  // warp; or it has no nth.
  bool OfBlock() {
    for (const Collective& another : trace_.collectives()) {
      if (another.needs == Needs::kBlock && &another >= &own_ && !FitsWith(another)) return false;
    }
    return LeavesNoLaneWaiting() && ArrivesInOneGroup();
  }

  // What BarrierWalk takes for granted.
  bool ArrivesWhole() {
    SecondThread other(trace_, trace_.threads.lane_digits, SharedBy::kWarp);
    if (other(own_.guard) == own_.guard) return ArrivesInOneGroup();
    const Expr warp = linear_ / kWarpSize;
    return proof_.RuleOut(All({own_.guard, Equal(warp, other(warp)), Not(other(own_.guard))}),
                          fmt::format("only some lanes of a warp may reach {}, in a kernel with a "
                                      "barrier for part of a block",
                                      Subject())) &&
           ArrivesInOneGroup();
  }

 private:
  bool FitsWith(const Collective& another) {
    const bool is_same_instruction = another.instruction == own_.instruction;
    const bool is_same_number = own_.barrier.IsConstant() && own_.barrier == another.barrier;
    if ((is_same_instruction && is_same_number) ||
        (IsAlike(own_, SharedBy::kBlock) && IsAlike(another, SharedBy::kBlock))) {
      return true;
    }
    SecondThread other(trace_, Joined(another.loops, trace_.threads.thread_digits), SharedBy::kAll);
    const bool may_meet = is_same_instruction || (own_.is_unaligned && another.is_unaligned);
    const Expr differs = may_meet ? Not(Equal(own_.barrier, other(another.barrier))) : 1;
    // PTX lets even the lanes of one warp meet at two such barriers. That is not followed, so it is
    // unknown.
    const bool may_split = !is_same_instruction &&
                           !(IsAlike(own_, SharedBy::kWarp) && IsAlike(another, SharedBy::kWarp));
    const Expr warp = linear_ / kWarpSize;
    const auto explain = [&](const Assignment& values) -> std::optional<std::string> {
      if (differs.Evaluate(values) == 0) return std::nullopt;
      if (may_meet && (!trace_.IsKnown(own_.barrier) || !trace_.IsKnown(another.barrier))) {
        return std::nullopt;
      }
      const Assignment others = other.View(values);
      const auto waits = [&](const Collective& at, const Assignment& who) {
        const auto visits = Visits(launch_, at, who, Choices(values, other));
        return visits && std::ranges::count(*visits, own_.clock[kPhase].Evaluate(values)) > 0;
      };
      if (!waits(own_, values) || !waits(another, others)) return std::nullopt;
      return fmt::format("{}, while {} waits at {}{}", Reaches(values),
                         launch_.DescribeThread(others),
                         is_same_instruction ? "another number of " : "",
                         launch_.trace.Describe(another.instruction));
    };
    return Decide(
        All({other(another.guard), Equal(own_.clock[kPhase], other(another.clock[kPhase])),
             Any({differs, may_split ? Equal(warp, other(warp)) : 0})}),
        explain, other);
  }

  bool AreTogether(SecondThread& other, const Expr& needs_other) {
    std::vector<Expr> parted;
    parted.reserve(own_.apart.size());
    for (const Expr& cause : own_.apart) parted.push_back(Not(Equal(cause, other(cause))));
    return proof_.RuleOut(
        All({own_.guard, needs_other, Any(parted)}),
        fmt::format("lanes may have diverged before {}; a BSYNC or WARPSYNC would gather them",
                    Subject()));
  }

  // ptxas gathers a warp before every BAR, unless it knows that the lanes agree.
  bool ArrivesInOneGroup() {
    if (own_.apart.empty()) return true;
    SecondThread other(trace_, trace_.threads.lane_digits, SharedBy::kWarp);
    const Expr warp = linear_ / kWarpSize;
    return AreTogether(other, All({Equal(warp, other(warp)), other(own_.guard)}));
  }

  // Whether all threads of a block, or of a warp, reach it in the same trips and at the same phase,
  // and give it the same number.
  bool IsAlike(const Collective& barrier, SharedBy scope) const {
    const Threads& threads = trace_.threads;
    SecondThread other(
        trace_, scope == SharedBy::kWarp ? threads.lane_digits : threads.thread_digits, scope);
    const auto is_common = [&](const Expr& expr) {
      return other(expr) == expr || (scope == SharedBy::kWarp &&
                                     proof_.solver().IsPlainlyImpossible(All(
                                         {Equal(linear_ / kWarpSize, other(linear_) / kWarpSize),
                                          Not(Equal(expr, other(expr)))})));
    };
    return is_common(barrier.guard) && is_common(barrier.clock[kPhase]) &&
           is_common(barrier.barrier);
  }

  // A lane that skips the barrier would wait, here or at a BSYNC, for those that do not.
  bool LeavesNoLaneWaiting() {
    SecondThread other(trace_, trace_.threads.lane_digits, SharedBy::kWarp);
    const Expr warp = linear_ / kWarpSize;
    const Expr misses = Misses(other);
    const auto explain = [&](const Assignment& values) { return ExplainMiss(values, other); };
    return Decide(All({Equal(warp, other(warp)), misses}), explain, other);
  }

  // A lane that is excused because it exits never gets there, if a barrier holds it for this one.
  Expr WaitsBeforeItsExit(SecondThread& other) const {
    if (own_.excused.Is(0) || other(own_.guard) == own_.guard) return 0;
    std::vector<Expr> waits;
    for (const Collective& barrier : trace_.collectives()) {
      if (&barrier == &own_) break;
      if (barrier.needs != Needs::kBlock) continue;
      waits.push_back(
          All({other(barrier.guard), LessEqual(own_.clock[kPhase], other(barrier.clock[kPhase]))}));
    }
    return All({other(own_.excused), Any(waits)});
  }

  // Each bit of a ballot is a case for the solver, which is too many in a mask worked out from one.
  bool IsTooHard() {
    const auto is_ballot_within = [&](const Variable& variable) {
      return own_.lanes != variable && variable.range().most == UINT32_MAX &&
             trace_.opaque.contains(variable) && !trace_.opaque.at(variable).fact.Is(1);
    };
    if (own_.needs != Needs::kNamedLanes ||
        std::ranges::none_of(own_.lanes.Variables(), is_ballot_within)) {
      return false;
    }
    proof_.GiveUp(
        fmt::format("the mask at {} is worked out from a ballot, and may name lanes that do not "
                    "come; use the ballot as it is",
                    Subject()));
    return true;
  }

  // PTX leaves a mask undefined unless it names the lane that gives it.
  bool NamesItsOwnLane() {
    if (own_.needs != Needs::kNamedLanes || tile_) return true;
    const Expr lane = linear_ % kWarpSize;
    const auto explain = [&](const Assignment& values) {
      return ExplainByOwnRun(values, [&](const Trace& run, const Collective& made) {
        return HowMaskOmits(run, made.lanes, lane.Evaluate(values));
      });
    };
    return proof_.Decide(All({own_.guard, trace_.FactsAbout(own_.lanes), Not(IsNamed(lane))}),
                         explain, Joined(trace_.threads.block_digits, trace_.threads.thread_digits),
                         Subject());
  }

  // `fault` says what is wrong with one time that the thread's replay comes to the instruction.
  template <typename Fault>
  std::optional<std::string> ExplainByOwnRun(const Assignment& values, const Fault& fault) const {
    const std::optional<Trace> run = launch_.Replay(values, [](const Access&) { return false; });
    if (!run) return std::nullopt;
    for (const Collective& made : run->collectives()) {
      if (made.instruction != own_.instruction || made.needs != own_.needs || !made.guard.Is(1)) {
        continue;
      }
      if (const auto what = fault(*run, made)) return Reaches(values) + " " + *what;
    }
    return std::nullopt;
  }

  // A WARPSYNC meets only lanes that give the same mask.
  bool MasksAgree(SecondThread& other, const Expr& names_other) {
    if (!own_.needs_equal_masks || tile_) return true;
    const Expr differs =
        All({names_other, other(own_.guard), Not(Equal(own_.lanes, other(own_.lanes)))});
    return proof_.RuleOut(
        All({own_.guard, differs}),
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
    return tile_ ? Equal(lane / *tile_, linear_ % kWarpSize / *tile_) : HasBit(own_.lanes, lane);
  }

  ChosenBytes Choices(const Assignment& values, const SecondThread& other) const {
    ChosenBytes chosen;
    launch_.Choose(values, chosen);
    launch_.Choose(other.View(values), chosen);
    return chosen;
  }

  bool Decide(const Expr& violation, const Proof::Explain& explain, SecondThread& other) {
    const Expr aborted = Any({own_.aborted, other(own_.aborted)});
    return proof_.Decide(
        All({own_.guard, Not(aborted), violation}), explain,
        Joined(Joined(trace_.threads.block_digits, trace_.threads.thread_digits), other.digits()),
        Subject());
  }

  std::string Subject() const { return launch_.trace.Describe(own_.instruction); }
  std::string Reaches(const Assignment& values) const {
    return fmt::format("{} reaches {}", launch_.DescribeThread(values), Subject());
  }

  const TracedLaunch& launch_;
  const Trace& trace_;
  const Collective& own_;
  Proof& proof_;
  Expr linear_;
  Tiles tiles_;
  std::optional<int> tile_;  // The size of the tile that its mask names.
};

bool DependsOnData(const Trace& trace, const Collective& collective) {
  return !trace.IsKnown(collective.guard) || !trace.IsKnown(collective.lanes) ||
         !trace.IsKnown(collective.excused) || !trace.IsKnown(collective.aborted) ||
         !trace.IsKnown(collective.clock[kPhase]);
}

}  // namespace

Result CheckCollectives(const TracedLaunch& launch, Proof proof) {
  Trace::Events<Collective> collectives = launch.trace.collectives();
  std::erase_if(collectives, [](const Collective& c) { return c.needs == Needs::kNothing; });
  // Where masks differ by lane, a replay takes the way on which they are stated. So that goes
  // first.
  std::stable_partition(collectives.begin(), collectives.end(), [](const Collective& c) {
    return (c.needs_equal_masks && !c.lanes.IsConstant()) || !c.company.IsConstant();
  });
  const bool has_partial_barriers = HasPartialBarriers(launch.trace);
  bool needs_no_data = true;
  for (const Collective& collective : collectives) {
    CollectiveCheck check(launch, collective, proof);
    if (collective.needs == Needs::kOneLane) check.ReadsWithinItsTile();
    if (collective.needs == Needs::kBlock) check.OfBlock();
    if (!collective.IsBarrier()) check.OfWarp();
    if (collective.IsBarrier() && has_partial_barriers) check.ArrivesWhole();
    needs_no_data = needs_no_data && !DependsOnData(launch.trace, collective);
  }
  if (has_partial_barriers && proof.holds()) {
    if (const std::optional<std::string> problem = BarrierWalk(launch).problem()) {
      proof.GiveUp(*problem);
    }
  }
  Result result = proof.Conclude();
  result.fails_for_any_data = result.verdict == Verdict::kRefuted && needs_no_data;
  return result;
}

}  // namespace doorbell::verify
