#include "verify/exec/sync_steps.h"

#include "base/int.h"
#include "encoder/sass/effects.h"
#include "encoder/sass/instruction.h"
#include "encoder/sass/meeting.h"
#include "verify/exec/convergence.h"
#include "verify/exec/opaque_values.h"
#include "verify/exec/path_conditions.h"
#include "verify/exec/recorder.h"
#include "verify/exec/state.h"
#include "verify/trace/events.h"
#include "verify/trace/trace.h"
#include "verify/trace/words.h"

namespace doorbell::verify {
namespace {

using sass::Instruction;
using Needs = Collective::Needs;

// `collective` has its `needs`, and whatever else is particular to it.
void Need(Thread& thread, Collective collective) {
  collective.instruction = thread.index();
  // A mask gathers the lanes that it names, however they come.
  if (collective.needs != Needs::kNamedLanes) collective.apart = thread.state().lanes.causes();
  thread.recorder().Add(std::move(collective), thread.state(), thread.guard());
}

void NeedNamedLanes(Thread& thread, const Expr& mask, bool needs_equal_masks) {
  Recorder& recorder = thread.recorder();
  Need(thread, {.needs = Needs::kNamedLanes,
                .lanes = mask,
                .excused = recorder.paths.ToExpr(recorder.convergence.FreeToExit(
                    thread.state().lanes, recorder.Reach(thread.state()))),
                .needs_equal_masks = needs_equal_masks});
}

void Barrier(Thread& thread, const Instruction& in) {
  if (in.barrier_mode == sass::kBarrierArrive || in.barrier_threads != 0) {
    thread.Stop("a barrier for part of a block");
  }
  // ptxas puts a 0 there for barrier.sync 0, on the path that diverged lanes take.
  if (!thread.Read(in.b).Is(0) || !thread.Read(in.c).Is(0)) {
    thread.Stop("a barrier whose number or size is in a register");
  }
  Recorder& recorder = thread.recorder();
  State& state = thread.state();
  const bool is_sure = thread.guard().Is(1);
  const PathConditions::Id must_come = recorder.convergence.MustReachBarrier(
      state.lanes, recorder.Reach(state), is_sure ? PathConditions::kNever : recorder.Reach(state));
  const bool is_unaligned =
      sass::MayMeetAtBoth(thread.context().kernel.code, thread.index(), thread.index());
  Need(thread,
       {.needs = Needs::kBlock,
        .excused = Not(recorder.paths.ToExpr(must_come)),
        .unaligned_barrier = is_unaligned ? std::optional<int64_t>(in.barrier) : std::nullopt});
  thread.Arrive(kWholeBlock);
  thread.Publish(kWholeBlock);
  thread.Publish(kWholeWarp);
  if (!is_sure) return;
  recorder.convergence.Gather(state.lanes);
  thread.SetCounter(kWarpPhase, 0);
}

void MeetWarp(Thread& thread) {
  thread.Arrive(kWholeWarp);
  thread.Publish(kWholeWarp);
}

// Where the lanes run together, a NOP is all that ptxas leaves of __syncwarp.
void Nop(Thread& thread) {
  Recorder& recorder = thread.recorder();
  if (recorder.convergence.HasEveryBusyLane(thread.state().lanes,
                                            recorder.Reach(thread.state(), thread.guard()))) {
    MeetWarp(thread);
  } else {
    recorder.trace.has_partial_syncs = true;
  }
}

Expr OwnBit(Thread& thread, const Expr& lanes) {
  return Thread::ShiftRight(lanes, thread.Special(sass::kLaneId)) % 2;
}

void Vote(Thread& thread, const Instruction& in) {
  Recorder& recorder = thread.recorder();
  const SharedBy scope = thread.state().lanes.Voters();
  if (!sass::IsBallot(in) || recorder.is_trial) return thread.WriteOpaque(scope);
  const PathConditions::Id ayes =
      recorder.Reach(thread.state(), All({thread.guard(), thread.Read(in.predicate_in)}));
  const Variable ballot = recorder.opaque.Make({0, UINT32_MAX}, scope);
  recorder.trace.opaque.at(ballot).fact =
      Equal(OwnBit(thread, ballot), recorder.paths.ToExpr(ayes));
  thread.Write(in.d, 0, ballot);
  thread.Write(in.predicate_out, 0, recorder.opaque.Make({0, 1}, scope));
}

Expr NamedLanes(Thread& thread, const sass::Operand& mask) {
  if (mask.kind == sass::Operand::Kind::kNone) return UINT32_MAX;
  return Wrapped(mask.negated ? -1 - thread.Read(mask) : thread.Read(mask), 32);
}

void SyncWarp(Thread& thread, const Instruction& in) {
  if (in.predicate_in != sass::kPt) thread.Stop("a WARPSYNC with a second condition");
  Recorder& recorder = thread.recorder();
  const Expr lanes = NamedLanes(thread, in.b);
  NeedNamedLanes(thread, lanes, /*needs_equal_masks=*/true);
  // A full mask orders the warp. The `barrier` checker shows that every lane comes.
  if (lanes.Is(UINT32_MAX)) MeetWarp(thread);
  recorder.trace.has_partial_syncs |= !lanes.Is(UINT32_MAX);
  recorder.convergence.GatherByMask(thread.state().lanes, lanes, thread.guard().Is(1));
  recorder.convergence.Part(thread.state().lanes, thread.guard());
}

// The threads in which both of the instruction's conditions hold.
PathConditions::Id Taking(Thread& thread) {
  return thread.recorder().Reach(
      thread.state(), All({thread.guard(), thread.Read(thread.instruction().predicate_in)}));
}

void Shuffle(Thread& thread, const Instruction& in, bool result_is_needed) {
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
  const Expr from = Select(fits, source, lane);
  Need(thread, {.needs = Needs::kOneLane, .lanes = from});
  if (!result_is_needed) return;
  // The source lane runs this shuffle too, so its value lies in the same range as this lane's.
  OpaqueValues& opaque = thread.recorder().opaque;
  const Expr own = thread.Read(in.a);
  const bool is_shared = !thread.recorder().is_trial && !opaque.DiffersByLane(own);
  const Interval range = own.Range();
  const bool is_narrow = range.most - range.least < UINT32_MAX;
  thread.Write(in.d, 0,
               is_shared ? own
                         : opaque.Make(is_narrow ? range : Interval{0, UINT32_MAX}, SharedBy::kWarp,
                                       {from}));
  thread.Write(in.predicate_out, 0, fits);
}

}  // namespace

void NeedWholeWarp(Thread& thread) { Need(thread, {.needs = Needs::kWholeWarp}); }

void StepAcrossWarp(Thread& thread, bool result_is_needed) {
  using enum sass::WarpOp;
  const Instruction& in = thread.instruction();
  const auto give = [&](SharedBy scope) {
    if (result_is_needed) thread.WriteOpaque(scope);
  };
  switch (sass::As<sass::WarpOp>(in.op)) {
    case kShfl:
      return Shuffle(thread, in, result_is_needed);
    case kVote:
      if (result_is_needed) Vote(thread, in);
      return;
    case kMatch:
      return give(SharedBy::kThread);
    case kRedux:
      return give(thread.state().lanes.Voters());
    case kMovm:
    case kHmma:
    case kImma:
    case kDmma:
      NeedWholeWarp(thread);
      return give(SharedBy::kThread);
  }
  sass::ThrowUnhandled(in.op);
}

void StepConvergence(Thread& thread, bool result_is_needed) {
  using enum sass::ConvergenceOp;
  const Instruction& in = thread.instruction();
  Recorder& recorder = thread.recorder();
  Convergence::Lanes& lanes = thread.state().lanes;
  const int barrier = in.convergence_barrier;
  const bool is_sure = thread.guard().Is(1) && in.predicate_in == sass::kPt;
  switch (sass::As<sass::ConvergenceOp>(in.op)) {
    case kBssy:
      if (!is_sure) return Convergence::Forget(lanes, barrier);
      return recorder.convergence.Open(lanes, barrier, recorder.Reach(thread.state()));
    case kBsync:
      if (!is_sure) {
        recorder.convergence.Part(lanes, All({thread.guard(), thread.Read(in.predicate_in)}));
        return recorder.convergence.AwaitIf(lanes, barrier, Taking(thread));
      }
      return recorder.convergence.Await(lanes, barrier, recorder.Reach(thread.state()));
    case kBreak:
      return recorder.convergence.Break(lanes, barrier, Taking(thread));
    case kBmovFrom:
      if (in.clears) Convergence::Forget(lanes, barrier);
      if (result_is_needed) thread.WriteOpaque();
      return;
    case kBmovTo:
      return Convergence::Forget(lanes, barrier);
    case kWarpsync:
      return SyncWarp(thread, in);
    case kEndCollective:
      return;  // It lets the groups of a WARPSYNC.COLLECTIVE rejoin, which no proof relies on.
  }
  sass::ThrowUnhandled(in.op);
}

void StepBarrier(Thread& thread, bool result_is_needed) {
  const Instruction& in = thread.instruction();
  switch (sass::As<sass::BarrierOp>(in.op)) {
    case sass::BarrierOp::kBar:
      return Barrier(thread, in);
    case sass::BarrierOp::kB2r:
      if (result_is_needed) thread.WriteOpaque(SharedBy::kBlock);
      return;
  }
  sass::ThrowUnhandled(in.op);
}

void StepIdle(Thread& thread) {
  const Instruction& in = thread.instruction();
  switch (sass::As<sass::IdleOp>(in.op)) {
    case sass::IdleOp::kNop:
      return Nop(thread);
    case sass::IdleOp::kYield:
      return thread.recorder().convergence.Yield(thread.state().lanes, Taking(thread));
    case sass::IdleOp::kNanosleep:
    case sass::IdleOp::kAcqbulk:  // These two let a launch overlap the one before it, if it is
    case sass::IdleOp::kPreexit:  // asked to. None is.
      return;
  }
  sass::ThrowUnhandled(in.op);
}

Divergence TestDivergence(Thread& thread, bool is_sure) {
  Recorder& recorder = thread.recorder();
  const Expr lanes = NamedLanes(thread, thread.instruction().a);
  // ptxas gives it a guard where lanes may have different masks. Its own mask is then only their
  // union, and theirs are checked at the WARPSYNC on the way that diverged lanes take.
  if (!is_sure) return {recorder.opaque.Make({0, 1}, SharedBy::kWarp)};
  // Whichever way the branch goes, the code after it waits for the lanes of the mask.
  NeedNamedLanes(thread, lanes, /*needs_equal_masks=*/false);
  const bool is_converged =
      !recorder.is_trial &&
      recorder.convergence.IsConverged(thread.state().lanes, recorder.Reach(thread.state()));
  return {is_converged ? Expr(0) : recorder.opaque.Make({0, 1}, SharedBy::kWarp, {lanes}), lanes};
}

std::vector<Counter> CountersOf(const Kernel& kernel) {
  if (!kernel.has_copies) return {kPhase, kWarpPhase};
  return {kPhase,        kWarpPhase,       kCopiesClosed,
          kCopiesLanded, kCopiesPublished, kCopiesPublishedInWarp};
}

}  // namespace doorbell::verify
