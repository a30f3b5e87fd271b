#include "verify/exec/sync_steps.h"
#include "base/int.h"
#include "encoder/sass/instruction.h"
#include "encoder/sass/meeting.h"
#include "verify/exec/opaque_values.h"
#include "verify/exec/path_conditions.h"
#include "verify/exec/recorder.h"
#include "verify/exec/words.h"
#include "verify/trace/trace.h"

namespace doorbell::verify {
namespace {

using sass::Instruction;
using sass::Op;
using Needs = Collective::Needs;

void Need(Thread& thread, Needs needs, const Expr& lanes = 0, const Expr& excused = 0) {
  const State& state = thread.state();
  Collective collective{
      .instruction = thread.index(), .needs = needs, .lanes = lanes, .excused = excused};
  if (needs != Needs::kNamedLanes) {
    collective.apart.assign(state.apart.begin(), state.apart.end());
  }
  thread.recorder().Add(std::move(collective), state, thread.guard());
}

// Whether, if one lane of a warp is here, so is every other that may yet touch memory.
bool HasWholeWarp(Thread& thread) {
  Recorder& recorder = thread.recorder();
  PathConditions& paths = recorder.paths;
  const PathConditions::Id here = recorder.Reach(thread.state(), thread.guard());
  if (!recorder.opaque.DiffersByLane(paths.ToExpr(here))) return true;
  // Lanes that have branched off towards an exit may not have got there yet.
  const PathConditions::Id busy =
      paths.Either(paths.Unless(recorder.exited), recorder.TouchingElsewhere(here));
  return !recorder.opaque.DiffersByLane(paths.ToExpr(paths.Given(here, busy)));
}

void Barrier(Thread& thread, const Instruction& in) {
  if (in.barrier_mode == sass::kBarrierArrive || in.barrier_threads != 0) {
    thread.Stop("a barrier for part of a block");
  }
  Recorder& recorder = thread.recorder();
  State& state = thread.state();
  // A lane that skips it must not then wait for those that do not, as it does at a BSYNC, or here
  // if only a guard keeps it out.
  PathConditions::Id waiting =
      thread.guard().Is(1) ? PathConditions::kNever : recorder.Reach(state);
  for (const auto& [number, convergence] : state.converging) {
    waiting = recorder.paths.Either(waiting, convergence.entered);
  }
  Need(thread, Needs::kBlock, 0,
       Not(recorder.paths.ToExpr(
           recorder.paths.Both(waiting, recorder.paths.Unless(recorder.exited)))));
  thread.SetClock(kPhase, state.clock().phase + 1);
  thread.SetClock(kPublished, state.clock().landed);
  thread.SetClock(kWarpPublished, state.clock().landed);
  if (!thread.guard().Is(1)) return;
  recorder.Gather(state);
  state.registers[IdOf(kWarpPhase)] = 0;
}

void MeetWarp(Thread& thread) {
  const Clock clock = thread.state().clock();
  thread.SetClock(kWarpPhase, clock.warp_phase + 1);
  thread.SetClock(kWarpPublished, clock.landed);
}

Expr OwnBit(Thread& thread, const Expr& lanes) {
  return Thread::ShiftRight(lanes, thread.Special(sass::kLaneId)) % 2;
}

void Vote(Thread& thread, const Instruction& in) {
  Recorder& recorder = thread.recorder();
  const SharedBy scope = thread.state().apart.empty() ? SharedBy::kWarp : SharedBy::kThread;
  if (!sass::IsBallot(in) || recorder.is_trial) return thread.WriteOpaque(scope);
  const PathConditions::Id ayes =
      recorder.Reach(thread.state(), All({thread.guard(), thread.Read(in.predicate_in)}));
  const Variable ballot = recorder.opaque.Make({0, UINT32_MAX}, scope);
  recorder.trace.ballots[ballot] = Equal(OwnBit(thread, ballot), recorder.paths.ToExpr(ayes));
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
  Need(thread, Needs::kNamedLanes, lanes, recorder.paths.ToExpr(recorder.exited));
  // `barrier` then shows that they all come.
  if (lanes.Is(UINT32_MAX)) MeetWarp(thread);
  recorder.trace.has_partial_syncs |= !lanes.Is(UINT32_MAX);
  // Lanes with one mask have met, since `barrier` shows that it names them.
  State::Apart& apart = thread.state().apart;
  if (thread.guard().Is(1)) recorder.Gather(thread.state());
  if (recorder.opaque.DiffersByLane(lanes)) apart.insert(lanes);
}

void BreakFrom(Thread& thread, State::Convergence& convergence) {
  Recorder& recorder = thread.recorder();
  const Expr leaves = All({thread.guard(), thread.Read(thread.instruction().predicate_in)});
  convergence.left =
      recorder.paths.Either(convergence.left, recorder.Reach(thread.state(), leaves));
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
  Need(thread, Needs::kOneLane, from);
  if (!result_is_needed) return;
  // The other lane is here too, so its value has the same range.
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

bool StepTogether(Thread& thread, bool result_is_needed) {
  const Instruction& in = thread.instruction();
  State& state = thread.state();
  const bool is_sure = thread.guard().Is(1) && in.predicate_in == sass::kPt;
  switch (in.op) {
    case Op::kBar:
      Barrier(thread, in);
      return true;
    case Op::kWarpsync:
      SyncWarp(thread, in);
      return true;
    case Op::kNop:
      // Where the lanes run together, it is all that is left of __syncwarp.
      if (state.apart.empty() && HasWholeWarp(thread)) {
        MeetWarp(thread);
      } else {
        thread.recorder().trace.has_partial_syncs = true;
      }
      return true;
    case Op::kBssy:
      state.converging.erase(in.convergence_barrier);
      if (is_sure)
        state.converging[in.convergence_barrier] = {state.apart, thread.recorder().Reach(state)};
      return true;
    case Op::kBsync:
      if (const auto found = state.converging.find(in.convergence_barrier);
          is_sure && found != state.converging.end()) {
        const PathConditions::Id strays =
            thread.recorder().paths.Both(found->second.left, thread.recorder().Reach(state));
        if (strays == PathConditions::kNever) thread.recorder().Gather(state, found->second.apart);
      }
      [[fallthrough]];
    case Op::kBmovTo:
      state.converging.erase(in.convergence_barrier);
      return true;
    case Op::kBmovFrom:
      if (in.clears) state.converging.erase(in.convergence_barrier);
      return false;
    case Op::kBreak:
      if (const auto found = state.converging.find(in.convergence_barrier);
          found != state.converging.end()) {
        BreakFrom(thread, found->second);
      }
      return true;
    case Op::kYield:
      // No BSYNC need wait for a lane that yields. After one, ptxas too gathers the warp again.
      for (auto& [number, convergence] : state.converging) BreakFrom(thread, convergence);
      return true;
    case Op::kShfl:
      Shuffle(thread, in, result_is_needed);
      return true;
    case Op::kLdsm:
    case Op::kStsm:
    case Op::kMovm:
    case Op::kHmma:
    case Op::kImma:
    case Op::kDmma:
      Need(thread, Needs::kWholeWarp);
      return false;
    case Op::kVote:
      if (result_is_needed) Vote(thread, in);
      return true;
    case Op::kRedux:
    case Op::kB2r:
      if (!result_is_needed) return true;
      thread.WriteOpaque(in.op == Op::kB2r     ? SharedBy::kBlock
                         : state.apart.empty() ? SharedBy::kWarp
                                               : SharedBy::kThread);
      return true;
    default:
      return in.op == Op::kNanosleep || in.op == Op::kEndCollective;
  }
}

Divergence TestDivergence(Thread& thread, bool is_sure) {
  Recorder& recorder = thread.recorder();
  const Expr lanes = NamedLanes(thread, thread.instruction().a);
  // ptxas gives it a guard where lanes may have different masks. Its own mask is then only their
  // union, and theirs are checked at the WARPSYNC on the way that diverged lanes take.
  if (!is_sure) return {recorder.opaque.Make({0, 1}, SharedBy::kWarp)};
  // Either way, the code goes on to need those lanes.
  Need(thread, Needs::kNamedLanes, lanes, recorder.paths.ToExpr(recorder.exited));
  // Lanes that have branched off towards an exit may not have got there yet.
  const bool is_together = recorder.exited == recorder.gone ? thread.state().apart.empty()
                                                            : recorder.HasAllLanes(thread.state());
  Divergence found;
  if (!is_together || recorder.is_trial) {
    found.is_diverged = recorder.opaque.Make({0, 1}, SharedBy::kWarp, {lanes});
  }
  if (recorder.opaque.DiffersByLane(lanes)) found.still_apart.insert(lanes);
  return found;
}

}  // namespace doorbell::verify
