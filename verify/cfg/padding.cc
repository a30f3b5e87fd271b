#include "verify/cfg/padding.h"

#include <algorithm>
#include <optional>
#include <set>

#include "encoder/sass/instruction.h"
#include "encoder/sass/operands.h"

namespace doorbell::verify {
namespace {

using sass::Instruction;
using sass::Op;
using sass::Operand;

// The operands that an instruction adds, as they are, into its low result word.
std::vector<Operand> Addends(const Instruction& in) {
  std::vector<Operand> addends;
  if (in.op == Op::kIadd3 || in.op == Op::kViadd) addends = {in.a, in.b, in.c};
  if (in.op == Op::kMov || (in.op == Op::kLea && in.high == 0)) addends = {in.b};
  if (in.op == Op::kR2ur) addends = {in.a};
  if (in.op == Op::kImad || in.op == Op::kImadWide) {
    addends = {in.c};
    if (in.b == sass::Imm(1)) addends.push_back(in.a);
  }
  std::erase_if(addends, [](const Operand& addend) { return addend.negated; });
  return addends;
}

class Tracer {
 public:
  Tracer(const FlowGraph& graph, const Kernel& kernel)
      : graph_(graph), kernel_(kernel), sources_(graph.nodes.size()) {
    for (int from = 0; from < std::ssize(graph.nodes); ++from) {
      for (const int to : graph.nodes[from].Edges()) sources_[to].push_back(from);
    }
  }

  Padding OfCopy(int copy) {
    const Instruction& in = At(copy);
    bytes_ = sass::BytesOf(in.size);
    results_.clear();
    Padding padding = OfSum(copy, {in.a, in.base, sass::Imm(in.offset)}).value_or(Padding());
    if (padding.counter != FlowGraph::kNone &&
        !graph_.IsIn(copy, graph_.nodes[padding.counter].loop)) {
      padding.counter = FlowGraph::kNone;
    }
    return padding;
  }

 private:
  const Instruction& At(int node) const { return *kernel_.code[graph_.nodes[node].at]; }

  // These three give nothing for a register that only steps round a loop.
  std::optional<Padding> OfSum(int node, const std::vector<Operand>& addends) {
    Padding sum;
    for (const Operand& addend : addends) {
      const std::optional<Padding> part = OfSource(node, addend);
      if (!part) return std::nullopt;
      if (part->counter != FlowGraph::kNone) sum.counter = part->counter;
      sum.constant = (sum.constant + part->constant) & (bytes_ - 1);
    }
    return sum;
  }

  std::optional<Padding> OfSource(int node, const Operand& source) {
    if (source.kind == Operand::Kind::kImmediate) return Padding{.constant = source.value};
    if (source.kind != Operand::Kind::kRegister && source.kind != Operand::Kind::kUniform) {
      return Padding();
    }
    if (source.IsHardwired()) return Padding();
    std::optional<Padding> agreed;
    for (const auto& [writer, word] : Writers(node, {source.kind, source.value})) {
      const std::optional<Padding> one = word == 0 ? OfResult(writer) : Padding();
      if (!one) continue;
      if (agreed && (agreed->counter != one->counter || agreed->constant != one->constant)) {
        return Padding();
      }
      agreed = one;
    }
    return agreed;
  }

  std::optional<Padding> OfResult(int node) {
    constexpr int kAnd = 0xc0;
    const Instruction& in = At(node);
    if (in.op == Op::kLop3 && in.truth_table == kAnd && in.b == sass::Imm(bytes_ - 1) &&
        in.guard == sass::kPt) {
      return Padding{.counter = node};
    }
    const auto [result, is_new] = results_.try_emplace(node);
    if (is_new && results_.size() <= kMostTraced) result->second = OfSum(node, Addends(in));
    return result->second;
  }

  // The nodes whose result `id` may hold at `reader`, each with the word of it.
  std::map<int, int> Writers(int reader, const sass::RegisterId& id) const {
    std::map<int, int> writers;
    std::set<int> seen;
    for (std::vector<int> open = sources_[reader]; !open.empty();) {
      const int node = open.back();
      open.pop_back();
      if (!seen.insert(node).second) continue;
      for (const sass::RegisterUse& use : sass::UsesOf(At(node))) {
        if (use.IsWrite() && use.id == id) writers[node] = use.word;
      }
      if (writers.contains(node) && At(node).guard == sass::kPt) continue;
      open.insert(open.end(), sources_[node].begin(), sources_[node].end());
    }
    return writers;
  }

  static constexpr size_t kMostTraced = 256;  // Which bounds the recursion.

  const FlowGraph& graph_;
  const Kernel& kernel_;
  std::vector<std::vector<int>> sources_;
  int bytes_ = 0;
  std::map<int, std::optional<Padding>> results_;  // Nothing, while it is being traced.
};

}  // namespace

std::map<int, Padding> FindPaddings(const FlowGraph& graph, const Kernel& kernel) {
  std::map<int, Padding> paddings;
  std::optional<Tracer> tracer;
  for (int node = 0; node < std::ssize(graph.nodes); ++node) {
    if (!graph.nodes[node].problem.empty()) continue;
    const Instruction& in = *kernel.code[graph.nodes[node].at];
    if (in.op != Op::kLdgsts || !in.zero_fills) continue;
    if (!tracer) tracer.emplace(graph, kernel);
    paddings[node] = tracer->OfCopy(node);
  }
  return paddings;
}

}  // namespace doorbell::verify
