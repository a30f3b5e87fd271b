#include "verify/exec/walker.h"

#include "base/diagnostic.h"
#include "base/int.h"
#include "encoder/sass/effects.h"
#include "encoder/sass/flow.h"
#include "encoder/sass/instruction.h"
#include "encoder/sass/meeting.h"
#include "verify/exec/merge.h"
#include "verify/exec/path_conditions.h"
#include "verify/exec/return_address.h"
#include "verify/exec/sync_steps.h"
#include "verify/ledger/obstacle.h"
#include "verify/trace/clock.h"
#include "verify/trace/loaded_facts.h"
#include "verify/trace/words.h"

namespace doorbell::verify {

using sass::Op;

namespace {

// How sass::Carried combines conditions, here as path conditions.
struct SpareLogic {
  PathConditions::Id Both(PathConditions::Id a, PathConditions::Id b) const {
    return paths.Both(a, b);
  }
  PathConditions::Id Either(PathConditions::Id a, PathConditions::Id b) const {
    return paths.Either(a, b);
  }
  PathConditions::Id Unless(PathConditions::Id a) const { return paths.Unless(a); }
  PathConditions::Id Where(const sass::Operand& predicate) const {
    return paths.Where(&predicate == &thread.instruction().guard ? thread.guard()
                                                                 : thread.Read(predicate));
  }
  Thread& machine() const { return thread; }
  void Use(size_t word, PathConditions::Id where) const {
    thread.recorder().Use(word, thread.state(), where);
  }

  Thread& thread;
  PathConditions& paths = thread.recorder().paths;
};

// ptxas skips to a barrier by a BRA.U on a condition that differs by lane, with nothing to gather
// the warp there. It relies on the lanes jumping only if all of them would, and tests again below.
bool SkipsToBarrierInStep(const ThreadContext& context, const FlowGraph::Node& node) {
  const sass::Instruction& in = *context.kernel.code[node.at];
  if (in.op != Op::kBra || in.branch_mode != sass::kBranchUniform || node.targets.size() != 1) {
    return false;
  }
  for (int to = node.targets[0]; to != FlowGraph::kNone && to != FlowGraph::kExit;) {
    const FlowGraph::Node& here = context.graph.nodes[to];
    if (!here.problem.empty() || !here.targets.empty()) return false;
    const Op op = context.kernel.code[here.at]->op;
    if (op == Op::kBar || sass::ClassOf(op) == sass::OpClass::kConvergence) return op == Op::kBar;
    to = here.next;
  }
  return false;
}

}  // namespace

Walker::Walker(const ThreadContext& context, Recorder& recorder, Solver* solver, int64_t step_limit)
    : context(context),
      recorder(recorder),
      is_replay(solver == nullptr),
      solver_(solver),
      thread_(context, recorder, solver),
      memory_(thread_),
      calls_(thread_, memory_),
      uniforms_(thread_),
      steps_left_(step_limit) {}

Walker::Exits Walker::Run(int loop, int first, State state) {
  const FlowGraph& graph = context.graph;
  Exits exits;
  Exits pending;
  pending[first].push_back(std::move(state));
  while (!pending.empty()) {
    auto entry = pending.extract(pending.begin());
    const int node = entry.key();
    State merged = Merged(node, std::move(entry.mapped()));
    const bool opens_loop = node != loop && graph.nodes[node].loop == node;
    for (auto& [to, states] :
         opens_loop ? RunLoop(*this, node, std::move(merged)) : Step(node, std::move(merged))) {
      for (State& next : states) {
        if (next.reach == PathConditions::kNever) continue;
        if (to == FlowGraph::kExit && loop == FlowGraph::kNone) {
          recorder.End(next);
        } else {
          (to != loop && graph.IsIn(to, loop) ? pending : exits)[to].push_back(std::move(next));
        }
      }
    }
  }
  return exits;
}

State Walker::Merged(int node, std::vector<State> states) {
  const RegisterSet needed =
      node == FlowGraph::kExit ? RegisterSet() : context.graph.nodes[node].needed;
  return Merge(std::move(states), needed, recorder);
}

bool Walker::IsImpossible(const Expr& condition) {
  if (is_replay) return condition.Is(0);
  if (solver_->IsPlainlyImpossible(condition)) return true;
  const Expr facts = LoadedFacts(recorder.trace, context.launch, condition);
  return !facts.Is(1) && solver_->IsPlainlyImpossible(All({condition, facts}));
}

Walker::Exits Walker::Step(int number, State state) {
  const FlowGraph::Node& node = context.graph.nodes[number];
  if (--steps_left_ < 0) throw LimitError("there are too many instructions to follow");
  if (!node.problem.empty()) {
    if (IsImpossible(recorder.paths.ToExpr(recorder.Reach(state)))) return {};
    throw Obstacle(fmt::format("{} {}", node.problem, context.kernel.Describe(node.at)));
  }
  const bool may_run = !thread_.Begin(state, node.at).Is(0);
  if (!state.spare_words.registers.empty()) {
    std::erase_if(state.spare_words.registers,
                  [&](const auto& carrier) { return !node.live.Has(carrier.first); });
    SpareLogic logic{thread_};
    state.spare_words.Pass(thread_.instruction(), context.kernel.spare_roles[node.at].relays,
                           PathConditions::kAlways, logic);
  }
  if (!may_run && !sass::TestsConvergence(thread_.instruction())) {
    return Onward(node, std::move(state));
  }
  return Dispatch(number, state);
}

// `state` is the one that the thread has in hand.
Walker::Exits Walker::Dispatch(int number, State& state) {
  using enum sass::OpClass;
  const FlowGraph::Node& node = context.graph.nodes[number];
  const sass::Instruction& in = thread_.instruction();
  derivations_.BeforeStep(node);
  const auto go_on = [&] {
    derivations_.AfterStep();
    memory_.CheckConstants();
    const bool waits_for_lanes = in.op == Op::kBar || in.op == Op::kBsync || in.op == Op::kWarpsync;
    if (waits_for_lanes && !recorder.is_trial) uniforms_.Wait(state, node.next);
    if (in.op == Op::kYield && !recorder.is_trial) uniforms_.GiveWay(state, node.next);
    if (in.op == Op::kWarpsync && state.lanes.MayBeApart() && !recorder.is_trial) {
      uniforms_.TakeTurns(state, node.next);
    }
    return Onward(node, std::move(state));
  };
  switch (sass::ClassOf(in.op)) {
    case kInteger:
    case kFloat:
    case kConversion:
      if (!node.result_is_needed) return go_on();
      if (!warp_.ComputeOnMask()) arithmetic_.Compute();
      memory_.NoteResult(number);
      return go_on();
    case kWarp:
      warp_.Step(node.result_is_needed);
      return go_on();
    case kMemory:
      calls_.NoteStore();
      memory_.Step(number);
      return go_on();
    case kFence:
      memory_.Fence();
      return go_on();
    case kConvergence:
      StepConvergence(thread_, warp_, node.result_is_needed);
      return go_on();
    case kBarrier:
      StepBarrier(thread_, node.result_is_needed);
      return go_on();
    case kIdle:
      StepIdle(thread_);
      return go_on();
    case kJump:
      if (!sass::CallsOutside(in)) return Jump(node, state);
      calls_.Call(node.result_is_needed);
      return go_on();
    case kProgramCounter:
      calls_.LoadCodeAddress();
      return go_on();
  }
  sass::ThrowUnhandled(in.op);
}

Walker::Exits Walker::Onward(const FlowGraph::Node& node, State state) {
  Exits exits;
  exits[node.next].push_back(std::move(state));
  return exits;
}

Walker::Exits Walker::Jump(const FlowGraph::Node& node, State& state) {
  const sass::Instruction& in = thread_.instruction();
  PathConditions& paths = recorder.paths;
  Expr taken = All({thread_.guard(), thread_.Read(in.predicate_in)});
  const bool tests_lanes = sass::TestsConvergence(in);
  if (!tests_lanes) taken = arithmetic_.WithoutSlowPath(node, taken);
  if (!is_replay && SkipsToBarrierInStep(context, node) && recorder.opaque.DiffersByLane(taken)) {
    taken = recorder.opaque.Make({0, 1}, state.lanes.Voters());
  }
  WarpSteps::Divergence found;
  if (tests_lanes) {
    found = warp_.TestDivergence(/*is_sure=*/taken.Is(1));
    taken = in.branch_mode == sass::kBranchIfDiverged ? found.is_diverged : Not(found.is_diverged);
  }
  Exits exits;
  PathConditions::Id left = state.reach;
  bool parts_lanes = false;
  const auto send = [&](int to, const Expr& condition) {
    parts_lanes = parts_lanes || (!recorder.is_trial && recorder.opaque.DiffersByLane(condition));
    const PathConditions::Id where = paths.Where(condition);
    const PathConditions::Id reach = paths.Both(left, where);
    left = paths.Both(left, paths.Unless(where));
    if (paths.Both(reach, recorder.at_loop_top) == PathConditions::kNever) return;
    if (to == FlowGraph::kExit && node.loop == FlowGraph::kNone) {
      recorder.convergence.NoteJumpToExit(state.lanes, recorder.Reach(state), reach);
    }
    State& sent = exits[to].emplace_back(state);
    sent.reach = reach;
    if (in.op == Op::kBpt && to == FlowGraph::kExit) sent.registers[IdOf(kPhase)] = kTrapped;
    if (found.groups && (to == node.next) == (in.branch_mode == sass::kBranchIfDiverged)) {
      recorder.convergence.Gather(sent.lanes, *found.groups);
    }
  };
  if (in.op == Op::kRet || in.op == Op::kBrx) {
    const Expr given =
        Reduced(Wrapped(thread_.Read(in.a, 0), 32) + thread_.Read(in.a, 1) * Int::Pow2(32), 64);
    const bool is_absolute =
        context.kernel.image.stand_ins.absolute_returns.contains(node.at * sass::kWordBytes);
    std::vector<Expr> strays = {taken};
    for (const int to : node.targets) {
      const int64_t target = context.graph.nodes[to].at * sass::kWordBytes;
      strays.push_back(
          Not(is_absolute ? Equal(given, Reduced(ReturnAddressOf(target), 64))
                          : Equal(given + (node.at + 1) * sass::kWordBytes + in.distance, target)));
    }
    // A trial has too little to go on. The trip is run again, and the jump is checked then.
    if (!recorder.is_trial && !thread_.CannotHappen(All(strays))) {
      thread_.Stop("a jump to an address that is not known");
    }
    for (size_t i = 0; i + 1 < node.targets.size(); ++i) {
      send(node.targets[i], All({taken, Not(strays[i + 1])}));
    }
  }
  if (!node.targets.empty()) send(node.targets.back(), taken);
  if (node.next != FlowGraph::kNone) send(node.next, 1);
  for (auto& [to, states] : exits) {
    if (recorder.is_trial || to == node.next || to == FlowGraph::kExit) continue;
    for (State& jumping : states) uniforms_.GiveWay(jumping, to);
  }
  if (parts_lanes) uniforms_.Part(exits);
  return exits;
}

}  // namespace doorbell::verify
