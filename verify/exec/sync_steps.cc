#include "verify/exec/sync_steps.h"

#include "base/int.h"
#include "encoder/sass/effects.h"
#include "encoder/sass/instruction.h"
#include "encoder/sass/meeting.h"
#include "program/target/target.h"
#include "verify/exec/collectives.h"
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

struct BarrierName {
  Expr number;
  int64_t threads;  // 0 for the whole block.
};

// A register that gives both has the count in its high half.
BarrierName NameOfBarrier(Thread& thread, const Instruction& in) {
  const bool computes_number = in.b.kind != sass::Operand::Kind::kNone;
  const bool computes_threads = in.c.kind != sass::Operand::Kind::kNone;
  const Expr word = Wrapped(thread.Read(computes_number ? in.b : in.c), 32);
  const Expr threads =
      computes_threads ? Wrapped(computes_number ? word / 65536 : word, 12) : in.barrier_threads;
  if (!threads.IsConstant()) thread.Stop("a barrier whose size is not a constant");
  BarrierName name{computes_number ? Wrapped(word, 4) : in.barrier,
                   threads.constant().As<int64_t>()};
  if (!computes_number || thread.recorder().is_trial) return name;
  if (thread.recorder().opaque.DiffersByLane(name.number)) {
    thread.Stop("a barrier whose number may differ within a warp");
  }
  if (!thread.CannotHappen(LessEqual(thread.context().kernel.image.barriers, name.number))) {
    thread.Stop("a barrier whose number may be past those that the kernel asks for");
  }
  return name;
}

void BarrierOfBlock(Thread& thread, const Expr& number) {
  Recorder& recorder = thread.recorder();
  State& state = thread.state();
  const bool is_sure = thread.guard().Is(1);
  const PathConditions::Id must_come = recorder.convergence.MustReachBarrier(
      state.lanes, recorder.Reach(state), is_sure ? PathConditions::kNever : recorder.Reach(state));
  Need(thread, {.needs = Needs::kBlock,
                .excused = Not(recorder.paths.ToExpr(must_come)),
                .barrier = number,
                .is_unaligned = sass::MayMeetAtBoth(thread.context().kernel.code, thread.index(),
                                                    thread.index())});
  thread.Arrive(kWholeBlock);
  thread.Publish(kWholeBlock);
  thread.Publish(kWholeWarp);
  Convergence::Mingle(state.lanes);
  if (!is_sure) return;
  recorder.convergence.Gather(state.lanes);
  thread.SetCounter(kWarpPhase, 0);
}

// The `barrier` checker shows that all the lanes of a warp come to it together.
void BarrierOfWarps(Thread& thread, const BarrierName& name, bool waits) {
  Need(thread, {.needs = Needs::kSomeWarps,
                .barrier = name.number,
                .threads = name.threads,
                .waits = waits});
  thread.recorder().trace.has_partial_syncs = true;
  if (!waits) return;
  Convergence::Mingle(thread.state().lanes);
  MeetLanes(thread, /*is_whole_warp=*/true);
}

void Barrier(Thread& thread, const Instruction& in) {
  const BarrierName name = NameOfBarrier(thread, in);
  const bool waits = in.barrier_mode != sass::kBarrierArrive;
  if (name.threads == 0 && waits) return BarrierOfBlock(thread, name.number);
  if (name.threads == 0 || name.threads % kWarpSize != 0) {
    thread.Stop("a barrier whose size is not a number of warps");
  }
  if (waits && in.barrier_mode != sass::kBarrierSync) thread.Stop("a vote of part of a block");
  BarrierOfWarps(thread, name, waits);
}

// Where the lanes run together, a NOP is all that ptxas leaves of __syncwarp.
void Nop(Thread& thread) {
  Recorder& recorder = thread.recorder();
  MeetLanes(thread, recorder.convergence.HasEveryBusyLane(
                        thread.state().lanes, recorder.Reach(thread.state(), thread.guard())));
}

// The threads in which both of the instruction's conditions hold.
PathConditions::Id Taking(Thread& thread) {
  return thread.recorder().Reach(
      thread.state(), All({thread.guard(), thread.Read(thread.instruction().predicate_in)}));
}

}  // namespace

void NeedWholeWarp(Thread& thread) { Need(thread, {.needs = Needs::kWholeWarp}); }

void StepConvergence(Thread& thread, WarpSteps& warp, bool result_is_needed) {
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
      return warp.SyncWarp();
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

std::vector<Counter> CountersOf(const Kernel& kernel) {
  if (!kernel.has_copies) return {kPhase, kWarpPhase};
  return {kPhase,        kWarpPhase,       kCopiesClosed,
          kCopiesLanded, kCopiesPublished, kCopiesPublishedInWarp};
}

}  // namespace doorbell::verify
