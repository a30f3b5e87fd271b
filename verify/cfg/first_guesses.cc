#include "verify/cfg/first_guesses.h"

#include <algorithm>
#include <map>
#include <set>
#include <vector>

#include "encoder/sass/effects.h"
#include "encoder/sass/guesses.h"
#include "encoder/sass/instruction.h"
#include "encoder/sass/operands.h"

namespace doorbell::verify {
namespace {

using sass::Instruction;

// Follows a load's value through the registers that are derived from it.
class GuessSearch {
 public:
  GuessSearch(const FlowGraph& graph, const Kernel& kernel, int load)
      : graph_(graph), kernel_(kernel), load_(load) {}

  // The swaps that compare the value, or none if it may go anywhere else.
  std::vector<int> Run() {
    Pass(load_, {}, /*derives=*/true);
    while (!open_.empty()) {
      if (!Visit(open_.extract(open_.begin()).value())) return {};
    }
    return {swaps_.begin(), swaps_.end()};
  }

 private:
  // Returns false if the value escapes at this node.
  bool Visit(int number) {
    const FlowGraph::Node& node = graph_.nodes[number];
    if (!node.problem.empty()) return false;
    const Instruction& in = *kernel_.code[node.at];
    const RegisterSet derived = derived_[number];
    const bool swaps = sass::MemoryUseOf(in) &&
                       sass::MemoryUseOf(in)->touch == sass::Touch::kAtomic &&
                       (in.atomic == sass::kAtomicCas || in.atomic == sass::kAtomicCasTest);
    bool derives = false;
    bool compares = false;
    for (const sass::RegisterUse& use : sass::UsesOf(in)) {
      // A branch on the guess may skip the loop, as for a maximum that is high enough already.
      if (use.IsWrite() || !derived.Has(use.id) || use.operand == &Instruction::guard) continue;
      const bool is_swapped = use.operand == &Instruction::b || use.operand == &Instruction::c;
      if (sass::MemoryUseOf(in) && !(swaps && is_swapped)) return false;
      compares |= swaps && use.operand == &Instruction::b;
      derives = true;
    }
    if (swaps && derives && !compares) return false;
    if (compares) swaps_.insert(number);
    const bool is_retried = compares && !graph_.IsIn(load_, node.loop);
    if (!is_retried) Pass(number, derived, derives && !swaps);
    return true;
  }

  // Hands `derived` on to the nodes that follow, with this one's results if it `derives` them.
  void Pass(int number, RegisterSet derived, bool derives) {
    const Instruction& in = *kernel_.code[graph_.nodes[number].at];
    for (const sass::RegisterUse& use : sass::UsesOf(in)) {
      if (use.IsWrite() && (derives || in.guard == sass::kPt)) derived.Set(use.id, derives);
    }
    for (const int next : graph_.nodes[number].Edges()) {
      if (derived_[next].Absorb(derived)) open_.insert(next);
    }
  }

  const FlowGraph& graph_;
  const Kernel& kernel_;
  int load_;
  std::map<int, RegisterSet> derived_;  // On arrival at each node.
  std::set<int> open_;
  std::set<int> swaps_;
};

}  // namespace

void MarkFirstGuesses(FlowGraph& graph, const Kernel& kernel) {
  if (!kernel.has_strong_writes) return;
  for (int number = 0; number < std::ssize(graph.nodes); ++number) {
    FlowGraph::Node& node = graph.nodes[number];
    if (node.problem.empty() && sass::GuessesForSwap(kernel.code, node.at)) {
      node.checking_swaps = GuessSearch(graph, kernel, number).Run();
    }
  }
}

}  // namespace doorbell::verify
