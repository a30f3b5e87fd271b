#include "verify/cfg/signals.h"

#include <utility>
#include <vector>

#include "encoder/sass/effects.h"
#include "encoder/sass/instruction.h"

namespace doorbell::verify {
namespace {

using sass::Instruction;
using sass::Op;
using Edges = std::vector<std::vector<int>>;

bool IsBarrierOfBlock(const Instruction& in) {
  const auto is_absent = [](const sass::Operand& operand) {
    return operand.kind == sass::Operand::Kind::kNone || operand.IsHardwired();
  };
  return in.op == Op::kBar && in.guard == sass::kPt && in.barrier_mode != sass::kBarrierArrive &&
         in.barrier_threads == 0 && is_absent(in.b) && is_absent(in.c);
}

bool GivesStrongValue(const Instruction& in) {
  return sass::StrengthOf(in) != sass::Strength::kWeak && in.d.kind != sass::Operand::Kind::kNone &&
         !in.d.IsHardwired();
}

// The nodes that lie one or more of `edges` from any of `open`.
std::vector<bool> ReachedFrom(std::vector<int> open, const Edges& edges) {
  std::vector<bool> reached(edges.size());
  while (!open.empty()) {
    const int node = open.back();
    open.pop_back();
    for (const int next : edges[node]) {
      if (!reached[next]) open.push_back(next);
      reached[next] = true;
    }
  }
  return reached;
}

}  // namespace

void MarkSignals(FlowGraph& graph, const Kernel& kernel) {
  std::vector<int> fences;
  std::vector<int> strong_reads;
  bool may_wait_on_shared = false;
  // Neither goes through a barrier.
  Edges forward(graph.nodes.size());
  Edges backward(graph.nodes.size());
  for (int number = 0; number < std::ssize(graph.nodes); ++number) {
    const FlowGraph::Node& node = graph.nodes[number];
    if (!node.problem.empty()) continue;
    const Instruction& in = *kernel.code[node.at];
    if (in.op == Op::kMembar) fences.push_back(number);
    if (GivesStrongValue(in)) strong_reads.push_back(number);
    // Shared memory has no strong loads, so there any load that is repeated may be of a flag.
    may_wait_on_shared |=
        node.result_is_needed && in.op == Op::kLds && node.loop != FlowGraph::kNone;
    if (IsBarrierOfBlock(in)) continue;
    forward[number] = node.Edges();
    for (const int next : forward[number]) backward[next].push_back(number);
  }
  graph.may_signal = !fences.empty() && (!strong_reads.empty() || may_wait_on_shared);
  const std::vector<bool> follows_read = ReachedFrom(std::move(strong_reads), forward);
  const std::vector<bool> precedes_fence = ReachedFrom(std::move(fences), backward);
  for (size_t number = 0; number < graph.nodes.size(); ++number) {
    graph.nodes[number].is_between_signals = follows_read[number] && precedes_fence[number];
  }
}

}  // namespace doorbell::verify
