#include "verify/cfg/graph.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "base/diagnostic.h"
#include "encoder/sass/effects.h"
#include "encoder/sass/flow.h"
#include "encoder/sass/meeting.h"
#include "encoder/sass/spare_words.h"
#include "verify/cfg/opening_stores.h"
#include "verify/cfg/print_arguments.h"
#include "verify/ledger/obstacle.h"

namespace doorbell::verify {
namespace {

using sass::Instruction;
using sass::Op;
using Node = FlowGraph::Node;

constexpr size_t kNodeLimit = 1 << 18;

class Inliner {
 public:
  explicit Inliner(const Kernel& kernel) : kernel_(kernel) {
    for (const auto& [move, site] : kernel.image.stand_ins.return_addresses) {
      return_sites_.insert(site / sass::kWordBytes);
    }
  }

  std::vector<Node> Run() {
    NodeAt(0, {});
    for (size_t i = 0; i < nodes_.size(); ++i) {
      if (i > kNodeLimit) {
        throw Obstacle(kernel_.image.name + " is too large once its calls are inlined");
      }
      Node linked = Linked(nodes_[i].at, Returns(stacks_[i]));
      nodes_[i] = std::move(linked);
    }
    std::vector<InlinedInstruction> inlined(nodes_.size());
    for (size_t i = 0; i < nodes_.size(); ++i) inlined[i] = {nodes_[i].at, &stacks_[i]};
    std::vector<std::vector<SavedWord>> saved = FindSavedWords(kernel_, inlined);
    for (size_t i = 0; i < nodes_.size(); ++i) nodes_[i].saved_words = std::move(saved[i]);
    return std::move(nodes_);
  }

 private:
  using Returns = std::vector<int64_t>;

  int NodeAt(int64_t at, const Returns& returns) {
    const auto [entry, is_new] = numbers_.emplace(std::pair(at, returns), nodes_.size());
    if (is_new) {
      nodes_.push_back({at});
      stacks_.push_back(returns);
    }
    return entry->second;
  }

  Node Linked(int64_t at, Returns returns) {
    if (at < 0 || at >= std::ssize(kernel_.code)) return {at, "control can run past"};
    if (!kernel_.code[at]) return {at, "unknown instruction"};
    const Instruction& in = *kernel_.code[at];
    Node node{at};
    if (sass::MayFallThrough(in)) node.next = NodeAt(at + 1, returns);
    return sass::Jumps(in.op) ? WithTargets(std::move(node), in, std::move(returns)) : node;
  }

  Node WithTargets(Node node, const Instruction& in, Returns returns) {
    using enum sass::JumpOp;
    const int64_t at = node.at;
    switch (sass::As<sass::JumpOp>(in.op)) {
      case kBpt:
        if (node.next == FlowGraph::kNone && !kernel_.successors[at].empty()) {
          node.targets = {NodeAt(at + 1, returns)};  // It is a breakpoint, and no trap.
          return node;
        }
        [[fallthrough]];
      case kExit:
        node.targets = {FlowGraph::kExit};
        return node;
      case kRet:
        if (in.is_absolute) return {at, "a return to an absolute address, at"};
        if (returns.empty()) return {at, "a return with no call, at"};
        node.targets = {NodeAt(returns.back(), {returns.begin(), returns.end() - 1})};
        return node;
      case kBrx:
        for (const int to : kernel_.successors[at]) node.targets.push_back(NodeAt(to, returns));
        return node;
      case kCall:
        if (sass::CallsOutside(in)) return node;  // The walk checks what it calls.
        if (!sass::HasTarget(in)) return {at, "a call through a pointer, at"};
        // The walk checks where each RET really goes, so a wrong guess here proves nothing.
        if (sass::IsRealCall(kernel_.code, at) || return_sites_.contains(at + 1)) {
          if (std::ranges::count(returns, at + 1) > 0) return {at, "recursion, at"};
          returns.push_back(at + 1);
        }
        [[fallthrough]];
      case kBra:
        node.targets = {NodeAt(sass::TargetOf(in, at), returns)};
        return node;
    }
    sass::ThrowUnhandled(in.op);
  }

  const Kernel& kernel_;
  std::set<int64_t> return_sites_;  // Those that the cubin's relocations name.
  std::vector<Node> nodes_;
  std::vector<Returns> stacks_;
  std::map<std::pair<int64_t, Returns>, int> numbers_;
};

// For each node, whether some path from it comes to an instruction that `is_wanted`.
std::vector<bool> LeadsTo(const std::vector<Node>& nodes, const Kernel& kernel,
                          bool (*is_wanted)(const Instruction&)) {
  std::vector<std::vector<int>> sources(nodes.size());
  std::vector<int> open;
  for (int from = 0; from < std::ssize(nodes); ++from) {
    for (const int to : nodes[from].Edges()) sources[to].push_back(from);
    if (nodes[from].problem.empty() && is_wanted(*kernel.code[nodes[from].at])) {
      open.push_back(from);
    }
  }
  std::vector<bool> leads(nodes.size());
  while (!open.empty()) {
    const int node = open.back();
    open.pop_back();
    if (leads[node]) continue;
    leads[node] = true;
    open.insert(open.end(), sources[node].begin(), sources[node].end());
  }
  return leads;
}

bool NamesLanes(const Instruction& in) {
  return in.op == Op::kWarpsync || sass::TestsConvergence(in);
}

bool WaitsForLanes(const Instruction& in) {
  return NamesLanes(in) || in.op == Op::kBsync || in.op == Op::kBar;
}

// A mask is excused the lanes that have exited on the paths that were walked before it. So where
// one side of a branch comes to a mask, and the other only exits, the one that exits is put first.
std::vector<Node> InReversePostorder(std::vector<Node> nodes, const Kernel& kernel) {
  const std::vector<bool> names_lanes = LeadsTo(nodes, kernel, NamesLanes);
  const std::vector<bool> waits = LeadsTo(nodes, kernel, WaitsForLanes);
  std::vector<int> place(nodes.size(), FlowGraph::kNone);
  std::vector<bool> seen(nodes.size());
  int last = static_cast<int>(nodes.size());
  for (std::vector<int> open = {0}; !open.empty();) {
    seen[open.back()] = true;
    std::vector<int> edges = nodes[open.back()].Edges();
    // What is searched last comes first.
    if (names_lanes[open.back()]) {
      std::stable_partition(edges.begin(), edges.end(), [&](int to) { return waits[to]; });
    }
    if (const auto fresh = std::ranges::find_if(edges, [&](int to) { return !seen[to]; });
        fresh != edges.end()) {
      open.push_back(*fresh);
    } else {
      place[open.back()] = --last;
      open.pop_back();
    }
  }
  // A node that turned out to have a problem has left some unreached.
  std::vector<Node> sorted(nodes.size() - last);
  const auto renumber = [&](int& to) {
    to = to == FlowGraph::kNone || to == FlowGraph::kExit ? to : place[to] - last;
  };
  for (size_t i = 0; i < nodes.size(); ++i) {
    if (!seen[i]) continue;
    renumber(nodes[i].next);
    std::ranges::for_each(nodes[i].targets, renumber);
    sorted[place[i] - last] = std::move(nodes[i]);
  }
  return sorted;
}

// Outer heads come first, so inner loops overwrite their marks.
void FindLoops(std::vector<Node>& nodes, const Kernel& kernel) {
  std::vector<std::vector<int>> sources(nodes.size());
  for (int from = 0; from < std::ssize(nodes); ++from) {
    for (const int to : nodes[from].Edges()) sources[to].push_back(from);
  }
  for (int head = 0; head < std::ssize(nodes); ++head) {
    std::vector<int> open;
    std::ranges::copy_if(sources[head], std::back_inserter(open),
                         [&](int from) { return from >= head; });
    if (open.empty()) continue;
    nodes[head].outer_loop = std::exchange(nodes[head].loop, head);
    while (!open.empty()) {
      const int member = open.back();
      open.pop_back();
      if (member < head) {
        throw Obstacle("a loop with two ways in, at " + kernel.Describe(nodes[head].at));
      }
      if (std::exchange(nodes[member].loop, head) == head) continue;
      open.insert(open.end(), sources[member].begin(), sources[member].end());
    }
  }
}

// Whether the analysis reads this source, given whether anything needs the result.
bool IsRead(const Instruction& in, sass::Operand Instruction::*source, bool result_is_needed,
            Followed followed) {
  const bool follows_all = followed == Followed::kAllValues;
  if (const auto use = sass::MemoryUseOf(in); use && in.op != Op::kLdgsts) {
    const bool is_far = use->space == sass::Space::kGlobal || use->space == sass::Space::kGeneric;
    return (source != &Instruction::b && source != &Instruction::c) ||
           (followed == Followed::kGlobalStores && is_far && sass::IsStore(in.op)) ||
           (follows_all && use->space != sass::Space::kLocal);
  }
  if (in.op == Op::kShfl) return source != &Instruction::a || result_is_needed;
  if (in.op == Op::kVote && result_is_needed && sass::IsBallot(in)) return true;
  if (in.op == Op::kRedux) return result_is_needed;
  if (in.op == Op::kBmovTo) return false;
  if (in.op == Op::kBar) return source != &Instruction::predicate_in || follows_all;
  const bool is_guard = source == &Instruction::guard;
  if (sass::OnlyComputes(in.op)) return result_is_needed;
  if (sass::ClassOf(in.op) != sass::OpClass::kWarp) return true;
  return is_guard &&
         (result_is_needed || sass::EffectsOf(in.op).lanes == sass::LanesNeeded::kWholeWarp);
}

// Whether this source decides if a spare word is used.
bool SteersSpareWords(const Instruction& in, sass::Operand Instruction::*source,
                      sass::SpareRole role) {
  if (source == &Instruction::guard) return role.touches;
  const bool combines = sass::CombinesComparison(in);
  if (!role.relays || !(combines || in.op == Op::kSel || in.op == Op::kFsel)) return false;
  return source == &Instruction::predicate_in || in.op == Op::kIsetp;
}

// The stores that may be to shared memory or the stack.
std::set<size_t> NearStores(const Kernel& kernel) {
  std::set<size_t> stores;
  for (size_t at = 0; at < kernel.code.size(); ++at) {
    const auto& in = kernel.code[at];
    if (in && (in->op == Op::kSts || in->op == Op::kStl || in->op == Op::kSt)) stores.insert(at);
  }
  return stores;
}

void FindNeeded(std::vector<Node>& nodes, const Kernel& kernel, Followed followed,
                bool follows_relays) {
  std::vector<std::vector<sass::RegisterUse>> uses(nodes.size());
  for (size_t i = 0; i < nodes.size(); ++i) {
    if (nodes[i].problem.empty()) {
      uses[i] = UsesWithSavedWords(*kernel.code[nodes[i].at], nodes[i].saved_words);
    }
  }
  std::set<size_t> followed_stores = StoresOfPrintArguments(kernel);
  followed_stores.merge(follows_relays ? NearStores(kernel) : OpeningStores(kernel));
  for (bool grew = true; std::exchange(grew, false);) {
    for (size_t i = nodes.size(); i-- > 0;) {
      Node& node = nodes[i];
      if (!node.problem.empty()) continue;
      const Instruction& in = *kernel.code[node.at];
      const bool guard_matters = !kernel.StrayConstants(node.at).empty();
      RegisterSet needed;
      RegisterSet live;
      for (const int to : node.Edges()) {
        needed.Absorb(nodes[to].needed);
        live.Absorb(nodes[to].live);
      }
      for (const sass::RegisterUse& use : uses[i]) {
        if (!use.IsWrite()) continue;
        node.result_is_needed |= needed.Has(use.id);
        if (in.guard != sass::kPt) continue;
        needed.Set(use.id, false);
        live.Set(use.id, false);
      }
      for (const sass::RegisterUse& use : uses[i]) {
        if (use.IsWrite()) continue;
        live.Set(use.id);
        if (IsRead(in, use.operand, node.result_is_needed, followed) ||
            (node.result_is_needed && !node.saved_words.empty()) ||
            SteersSpareWords(in, use.operand, kernel.spare_roles[node.at]) ||
            followed_stores.contains(node.at) ||
            (guard_matters && use.operand == &Instruction::guard)) {
          needed.Set(use.id);
        }
      }
      grew |= node.needed.Absorb(needed);
      grew |= node.live.Absorb(live);
    }
  }
}

}  // namespace

std::vector<int> Node::Edges() const {
  std::vector<int> edges = targets;
  edges.push_back(next);
  std::erase_if(edges, [](int to) { return to == kNone || to == kExit; });
  return edges;
}

FlowGraph::FlowGraph(const Kernel& kernel, Followed followed, bool follows_relays)
    : followed(followed),
      follows_relays(follows_relays),
      nodes(InReversePostorder(Inliner(kernel).Run(), kernel)) {
  FindLoops(nodes, kernel);
  FindNeeded(nodes, kernel, followed, follows_relays);
}

bool FlowGraph::IsIn(int node, int loop) const {
  if (node == kExit) return false;
  int inner = nodes[node].loop;
  while (inner != loop && inner != kNone) inner = nodes[inner].outer_loop;
  return inner == loop;
}

}  // namespace doorbell::verify
