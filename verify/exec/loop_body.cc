#include "verify/exec/loop_body.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "encoder/sass/meeting.h"
#include "encoder/sass/operands.h"
#include "verify/cfg/saved_words.h"
#include "verify/exec/merge.h"

namespace doorbell::verify {
namespace {

std::vector<const FlowGraph::Node*> NodesOfLoop(const FlowGraph& graph, int head) {
  std::vector<const FlowGraph::Node*> nodes;
  for (int node = head; node < std::ssize(graph.nodes); ++node) {
    if (graph.IsIn(node, head)) nodes.push_back(&graph.nodes[node]);
  }
  return nodes;
}

}  // namespace

std::optional<State> LoopBody::RunTrip(State state, Exits& exits, bool is_concrete) const {
  std::optional<State> back;
  for (auto& [to, states] : walk(std::move(state))) {
    for (State& leaving : states) {
      if (!is_concrete) SettleSpareWords(leaving, to);
    }
    if (to == head) {
      back = Merge(std::move(states), NeededAt(head), recorder);
    } else {
      std::ranges::move(states, std::back_inserter(exits[to]));
    }
  }
  return back;
}

void LoopBody::SettleSpareWords(State& state, int next) const {
  if (is_replay) state.spare_words = {};
  if (state.spare_words.registers.empty()) return;
  RegisterSet written;
  for (const FlowGraph::Node* node : NodesOfLoop(context.graph, head)) {
    const sass::Instruction& in = *context.kernel.code[node->at];
    for (const sass::RegisterUse& use : UsesWithSavedWords(in, node->saved_words)) {
      if (use.IsWrite()) written.Set(use.id);
    }
  }
  recorder.UseAll(state, written,
                  next == FlowGraph::kExit ? RegisterSet() : context.graph.nodes[next].live);
}

std::set<RegisterId> LoopBody::Changed(const State& top) const {
  std::set<RegisterId> changed;
  for (const auto& [id, value] : top.registers) {
    if (IsClock(id)) changed.insert(id);
  }
  const RegisterSet needed = NeededAt(head);
  for (const FlowGraph::Node* node : NodesOfLoop(context.graph, head)) {
    const sass::Instruction& in = *context.kernel.code[node->at];
    for (const sass::RegisterUse& use : UsesWithSavedWords(in, node->saved_words)) {
      if (use.IsWrite() && needed.Has(use.id)) changed.insert(use.id);
    }
  }
  return changed;
}

RegisterSet LoopBody::NeededAt(int node) const {
  return node == FlowGraph::kExit ? RegisterSet() : context.graph.nodes[node].needed;
}

bool LoopBody::HasInnerLoop() const {
  return std::ranges::any_of(NodesOfLoop(context.graph, head),
                             [&](const FlowGraph::Node* node) { return node->loop != head; });
}

bool LoopBody::AsksWhoIsTogether() const {
  return std::ranges::any_of(NodesOfLoop(context.graph, head), [&](const FlowGraph::Node* node) {
    const sass::Instruction& in = *context.kernel.code[node->at];
    return in.op == sass::Op::kVote || in.op == sass::Op::kRedux || in.op == sass::Op::kBar ||
           in.op == sass::Op::kDepbar || sass::TestsConvergence(in);
  });
}

std::string LoopBody::Describe() const {
  return context.kernel.Describe(context.graph.nodes[head].at);
}

}  // namespace doorbell::verify
