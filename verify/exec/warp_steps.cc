#include "verify/exec/warp_steps.h"

#include <algorithm>
#include <bit>

#include "base/int.h"
#include "encoder/sass/effects.h"
#include "encoder/sass/instruction.h"
#include "encoder/sass/mask_union.h"
#include "encoder/sass/meeting.h"
#include "program/target/target.h"
#include "verify/exec/collectives.h"
#include "verify/exec/convergence.h"
#include "verify/exec/opaque_values.h"
#include "verify/exec/recorder.h"
#include "verify/trace/events.h"
#include "verify/trace/trace.h"
#include "verify/trace/words.h"

namespace doorbell::verify {
namespace {

using sass::Instruction;
using Needs = Collective::Needs;

constexpr Interval kAnyWord{0, UINT32_MAX};

Expr NamedLanes(Thread& thread, const sass::Operand& mask) {
  if (mask.kind == sass::Operand::Kind::kNone) return UINT32_MAX;
  return Wrapped(mask.negated ? -1 - thread.Read(mask) : thread.Read(mask), 32);
}

struct ShuffleSource {
  Expr lane;
  Expr fits;  // Where it does not, the lane is the thread's own.
};

ShuffleSource SourceOf(Thread& thread, const Instruction& in) {
  constexpr int kAnd = 0xc0, kAndNot = 0x30, kXor = 0x3c;
  const Expr lane = thread.Special(sass::kLaneId);
  const Expr distance = Wrapped(thread.Read(in.b), 5);
  const Expr segment = Wrapped(thread.Read(in.c) / 256, 5);
  const auto merged = [&](const Expr& low) {
    return thread.Logic(kAnd, lane, segment, 0) + thread.Logic(kAndNot, low, segment, 0);
  };
  const Expr limit = merged(Wrapped(thread.Read(in.c), 5));
  const Expr source = in.shuffle == sass::kShuffleIndex  ? merged(distance)
                      : in.shuffle == sass::kShuffleUp   ? lane - distance
                      : in.shuffle == sass::kShuffleDown ? lane + distance
                                                         : thread.Logic(kXor, lane, distance, 0);
  const Expr fits =
      in.shuffle == sass::kShuffleUp ? LessEqual(limit, source) : LessEqual(source, limit);
  return {Select(fits, source, lane), fits};
}

// Holds the result of reducing up to 32 words that each lie in `each`.
Interval RangeOfReduction(sass::Redux redux, Interval each) {
  if (redux == sass::kReduxMin || redux == sass::kReduxMax) return each;
  if (redux == sass::kReduxSum) {
    const Interval sum{std::min(each.least, each.least * kWarpSize),
                       std::max(each.most, each.most * kWarpSize)};
    return sum.most - sum.least < UINT32_MAX ? sum : kAnyWord;
  }
  if (each.least < 0) return kAnyWord;
  return {0, Int::Pow2(static_cast<int>(std::bit_width(each.most.LowBits()))) - 1};
}

}  // namespace

WarpSteps::WarpSteps(Thread& thread)
    : thread_(thread),
      tiles_(thread.context().threads,
             thread.context().threads.ids.Linear(thread.context().launch.block)),
      ballots_(thread) {}

void WarpSteps::Step(bool result_is_needed) {
  using enum sass::WarpOp;
  const sass::Op op = thread_.instruction().op;
  switch (sass::As<sass::WarpOp>(op)) {
    case kShfl:
      return Shuffle(result_is_needed);
    case kVote:
      if (result_is_needed) Vote();
      return;
    case kMatch:
      if (result_is_needed) Match();
      return;
    case kRedux:
      if (result_is_needed) Reduce();
      return;
    case kMovm:
    case kHmma:
    case kImma:
    case kDmma:
      Need(thread_, {.needs = Needs::kWholeWarp});
      if (result_is_needed) thread_.WriteOpaque();
      return;
  }
  sass::ThrowUnhandled(op);
}

bool WarpSteps::ComputeOnMask() {
  const Instruction& in = thread_.instruction();
  if (in.op != sass::Op::kPopc) return ballots_.Compute();
  const std::optional<Expr> count = tiles_.CountOfBits(NamedLanes(thread_, in.b));
  if (count) thread_.Write(in.d, 0, *count);
  return count.has_value();
}

void WarpSteps::Shuffle(bool result_is_needed) {
  const Instruction& in = thread_.instruction();
  const ShuffleSource source = SourceOf(thread_, in);
  const bool takes_lane_as_given =
      in.shuffle == sass::kShuffleIndex && Wrapped(thread_.Read(in.c), 13).Is(kWarpSize - 1);
  const bool is_here = (takes_lane_as_given && ballots_.IsLaneThatIsHere(thread_.Read(in.b))) ||
                       ballots_.HasWholeWarpHere();
  if (!is_here) Need(thread_, {.needs = Needs::kOneLane, .lanes = source.lane});
  if (!result_is_needed) return;
  // The members of a ballot may be in different trips.
  const bool is_in_step = !is_here || thread_.recorder().loops.empty();
  thread_.Write(in.d, 0, ValueAt(source.lane, thread_.Read(in.a), is_in_step));
  thread_.Write(in.predicate_out, 0, source.fits);
}

// The source lane runs this shuffle too, so its value is the same expression in its own digits.
Expr WarpSteps::ValueAt(const Expr& lane, const Expr& own, bool is_in_step) {
  if ((LanesShare(own) && is_in_step) || lane == thread_.Special(sass::kLaneId)) return own;
  Recorder& recorder = thread_.recorder();
  const auto is_private = [&](const Variable& variable) {
    return !recorder.opaque.IsKnown(variable) && recorder.opaque.DiffersByLane(variable);
  };
  if (thread_.is_replay()) return recorder.opaque.Make(kAnyWord);
  if (is_in_step && !recorder.is_trial && std::ranges::none_of(own.Variables(), is_private)) {
    return own.Substitute(tiles_.DigitsAt(lane));
  }
  const Interval range = own.Range();
  return recorder.opaque.Make(range.most - range.least < UINT32_MAX ? range : kAnyWord,
                              SharedBy::kWarp, {lane});
}

bool WarpSteps::LanesShare(const Expr& value) {
  Recorder& recorder = thread_.recorder();
  if (recorder.is_trial || thread_.context().picks_a_lane.contains(thread_.index())) return false;
  if (!recorder.opaque.DiffersByLane(value)) return true;
  recorder.trace.picks_a_lane.insert(thread_.index());
  return false;
}

Variable WarpSteps::ResultForGroup(Interval range) {
  Convergence::Lanes& lanes = thread_.state().lanes;
  Variable result = thread_.recorder().opaque.Make(range, lanes.Voters());
  if (lanes.MayBeApart()) Convergence::NoteGroupValue(lanes, result);
  return result;
}

void WarpSteps::Vote() {
  const Instruction& in = thread_.instruction();
  Recorder& recorder = thread_.recorder();
  if (!sass::IsBallot(in) || recorder.is_trial) {
    return thread_.WriteOpaque(thread_.state().lanes.Voters());
  }
  const Expr votes_yes = thread_.Read(in.predicate_in);
  const Variable ballot = ResultForGroup(kAnyWord);
  recorder.trace.opaque.at(ballot).fact = Equal(
      thread_.ShiftRight(ballot, thread_.Special(sass::kLaneId)) % 2,
      recorder.paths.ToExpr(recorder.Reach(thread_.state(), All({thread_.guard(), votes_yes}))));
  ballots_.NoteBallot(ballot, votes_yes);
  thread_.Write(in.d, 0, ballot);
  thread_.Write(in.predicate_out, 0, ResultForGroup({0, 1}));
}

void WarpSteps::Match() {
  const Instruction& in = thread_.instruction();
  if (!in.matches_any || thread_.recorder().is_trial) return thread_.WriteOpaque();
  const Variable peers = thread_.recorder().opaque.Make(kAnyWord);
  ballots_.NoteMatch(peers);
  thread_.Write(in.d, 0, peers);
}

void WarpSteps::Reduce() {
  const Instruction& in = thread_.instruction();
  if (thread_.recorder().is_trial) return thread_.WriteOpaque(thread_.state().lanes.Voters());
  const Expr word = thread_.Read(in.a);
  const Expr own = in.is_signed != 0 ? WrappedSigned(word, 32) : Wrapped(word, 32);
  // A replay sees one lane's word, which says nothing of the others'.
  const Variable result =
      ResultForGroup(thread_.is_replay() ? kAnyWord : RangeOfReduction(in.redux, own.Range()));
  if (in.redux == sass::kReduxOr) ballots_.NoteUnion(result, Wrapped(word, 32));
  thread_.Write(in.d, 0, result);
}

void WarpSteps::NeedNamedLanes(const Expr& mask, bool needs_equal_masks) {
  if (!mask.IsConstant() && ballots_.NamesLanesThatCome(mask)) return;
  Recorder& recorder = thread_.recorder();
  Need(thread_, {.needs = Needs::kNamedLanes,
                 .lanes = mask,
                 .excused = recorder.paths.ToExpr(recorder.convergence.FreeToExit(
                     thread_.state().lanes, recorder.Reach(thread_.state()))),
                 .needs_equal_masks = needs_equal_masks});
}

const std::vector<Expr>& WarpSteps::GroupsOf(const Expr& mask) {
  const auto [entry, is_new] = groups_.try_emplace(mask);
  if (is_new && !mask.IsConstant()) {
    const std::optional<int> size = tiles_.SizeNamedBy(mask);
    entry->second = size ? tiles_.Coordinates(*size) : std::vector{mask};
  }
  return entry->second;
}

void WarpSteps::SyncWarp() {
  const Instruction& in = thread_.instruction();
  if (in.predicate_in != sass::kPt) thread_.Stop("a WARPSYNC with a second condition");
  Recorder& recorder = thread_.recorder();
  Convergence::Lanes& lanes = thread_.state().lanes;
  const Expr mask = NamedLanes(thread_, in.b);
  NeedNamedLanes(mask, /*needs_equal_masks=*/true);
  recorder.convergence.AwaitMask(lanes, mask, GroupsOf(mask), thread_.guard());
  // The `barrier` checker shows that every lane comes.
  MeetLanes(thread_, /*is_whole_warp=*/mask.Is(UINT32_MAX));
}

WarpSteps::Divergence WarpSteps::TestDivergence(bool is_sure) {
  Recorder& recorder = thread_.recorder();
  const Expr named = NamedLanes(thread_, thread_.instruction().a);
  const bool tests_union = sass::TestsUnionOfMasks(thread_.context().kernel.code, thread_.index());
  if (tests_union && thread_.is_replay()) return {1};
  // If all the lanes of the union are here, so are those of the thread's own mask.
  const std::optional<Expr> mask = tests_union ? ballots_.OwnPartOf(named)
                                   : is_sure   ? std::optional(named)
                                               : std::nullopt;
  if (!mask) return {recorder.opaque.Make({0, 1}, SharedBy::kWarp)};
  // Whichever way the branch goes, the code after it waits for the lanes of the mask.
  NeedNamedLanes(*mask, /*needs_equal_masks=*/false);
  if (!tests_union && !recorder.is_trial &&
      (recorder.convergence.IsConverged(thread_.state().lanes, recorder.Reach(thread_.state())) ||
       ballots_.NamesLanesThatAreHere(*mask))) {
    return {0, GroupsOf(*mask)};
  }
  const Variable is_diverged = recorder.opaque.Make(
      {0, 1}, SharedBy::kWarp, tests_union ? std::vector<Expr>() : GroupsOf(*mask));
  ballots_.NoteAgreement(*mask, is_diverged);
  return {is_diverged, GroupsOf(*mask)};
}

}  // namespace doorbell::verify
