#include "verify/exec/uniforms.h"

#include <algorithm>
#include <iterator>

#include "verify/cfg/graph.h"
#include "verify/exec/convergence.h"
#include "verify/exec/opaque_values.h"
#include "verify/exec/recorder.h"
#include "verify/exec/thread_context.h"
#include "verify/trace/words.h"

namespace doorbell::verify {
namespace {

using sass::Instruction;
using sass::Op;
using Kind = sass::Operand::Kind;

bool Gathers(const Instruction& in, const std::set<int64_t>& open_barriers) {
  if (in.guard != sass::kPt || in.predicate_in != sass::kPt) return false;
  if (in.op == Op::kWarpsync) return in.b.kind == Kind::kNone || in.b == sass::Imm(-1);
  return (in.op == Op::kBar && in.barrier_mode != sass::kBarrierArrive) ||
         (in.op == Op::kBsync && open_barriers.contains(in.convergence_barrier));
}

}  // namespace

void Uniforms::Part(std::map<int, std::vector<State>>& sides) {
  for (auto& [to, states] : sides) {
    for (const auto& [elsewhere, others] : sides) {
      if (elsewhere == to && others.size() == 1) continue;
      for (State& state : states) Spoil(state, to, elsewhere);
    }
  }
}

void Uniforms::Spoil(State& state, int to, int elsewhere) {
  if (to == FlowGraph::kExit || elsewhere == FlowGraph::kExit) return;

  Recorder& recorder = thread_.recorder();
  OpenBarriers open = recorder.convergence.BarriersAwaiting(state.lanes, recorder.Reach(state));
  // A BSYNC need not wait for a side that yields or breaks on its way there, so such barriers are
  // dropped.
  for (size_t before = 0; !open.empty() && open.size() != before;) {
    before = open.size();
    for (const int side : {to, elsewhere}) open = AheadOf(side, open).kept;
  }
  const Ahead& theirs = AheadOf(elsewhere, open);
  Overwrite(state, to, theirs.writes);
  if (!theirs.may_exit) return;
  for (const Write& write : theirs.writes) {
    Convergence::AddStrayWrites(state.lanes, {{write.node, open}});
  }
}

void Uniforms::GiveWay(State& state, int node) {
  std::vector<Write> writes;
  for (const auto& [at, barriers] : state.lanes.stray_writes()) {
    std::ranges::copy(WritesAt(at), std::back_inserter(writes));
  }
  Overwrite(state, node, writes);
  // Another group may run the same vote meanwhile.
  for (auto& [id, value] : state.registers) {
    if (!IsUniform(id.file) || !thread_.context().graph.nodes[node].needed.Has(id)) continue;
    const auto is_group_value = [&](auto& v) { return state.lanes.PartedSince(v).has_value(); };
    if (std::ranges::none_of(value.Variables(), is_group_value)) continue;
    value = thread_.recorder().convergence.AnyUniform(state.lanes, id);
    ++thread_.recorder().spoilt_uniforms;
  }
}

void Uniforms::Wait(State& state, int node) {
  GiveWay(state, node);
  Convergence::EndStrayWrites(
      state.lanes, [&](const OpenBarriers& open) { return Gathers(thread_.instruction(), open); });
}

// Those of the registers that matter from node `to` on become opaque.
void Uniforms::Overwrite(State& state, int to, const std::vector<Write>& writes) {
  const RegisterSet& needed = thread_.context().graph.nodes[to].needed;
  Recorder& recorder = thread_.recorder();
  std::set<RegisterId> spoilt;
  for (const Write& write : writes) {
    const auto held = state.registers.find(write.use.id);
    if (held != state.registers.end() && needed.Has(held->first) && !Reloads(write, held->second)) {
      spoilt.insert(held->first);
    }
  }
  for (const RegisterId& id : spoilt) {
    state.registers[id] = recorder.convergence.AnyUniform(state.lanes, id);
  }
  recorder.spoilt_uniforms += spoilt.size();
}

const Uniforms::Ahead& Uniforms::AheadOf(int node, const OpenBarriers& open) {
  const auto [entry, is_new] = ahead_.try_emplace({node, open});
  Ahead& found = entry->second;
  if (!is_new) return found;
  found.kept = open;
  const ThreadContext& context = thread_.context();
  std::vector<bool> seen(context.graph.nodes.size());
  for (std::vector<int> open_nodes = {node}; !open_nodes.empty();) {
    const int number = open_nodes.back();
    open_nodes.pop_back();
    found.may_exit |= number == FlowGraph::kExit;
    if (number == FlowGraph::kNone || number == FlowGraph::kExit || seen[number]) continue;
    seen[number] = true;
    const FlowGraph::Node& here = context.graph.nodes[number];
    if (!here.problem.empty()) continue;
    const Instruction& in = *context.kernel.code[here.at];
    if (Gathers(in, open)) continue;
    if (in.op == Op::kYield) found.kept.clear();
    if (in.op == Op::kBreak) found.kept.erase(in.convergence_barrier);
    open_nodes.push_back(here.next);
    open_nodes.insert(open_nodes.end(), here.targets.begin(), here.targets.end());
    std::ranges::copy(WritesAt(number), std::back_inserter(found.writes));
  }
  return found;
}

std::vector<Uniforms::Write> Uniforms::WritesAt(int node) const {
  const ThreadContext& context = thread_.context();
  const Instruction& in = *context.kernel.code[context.graph.nodes[node].at];
  std::vector<Write> writes;
  if (!IsUniform(in.d.kind) && !IsUniform(in.predicate_out.kind) &&
      !IsUniform(in.predicate_out2.kind)) {
    return writes;
  }
  for (const sass::RegisterUse& use : sass::UsesOf(in)) {
    if (use.IsWrite() && IsUniform(use.id.file)) writes.push_back({node, &in, use});
  }
  return writes;
}

bool Uniforms::Reloads(const Write& write, const Expr& held) {
  const Instruction& in = *write.instruction;
  const bool loads_constant = (in.op == Op::kMov && in.b.kind == Kind::kImmediate) ||
                              (in.op == Op::kLdc && in.size >= sass::kB32 &&
                               (in.a.kind == Kind::kNone || in.a.IsHardwired()));
  return loads_constant && Reduced(thread_.Read(in.b, write.use.word) - held, 32).Is(0);
}

}  // namespace doorbell::verify
