#include "encoder/sass/flow.h"

#include <algorithm>
#include <bitset>
#include <utility>

#include "encoder/sass/operands.h"

namespace doorbell::sass {
namespace {

using SuccessorLists = std::vector<std::vector<int>>;

// A real call inside the callee is stepped over. Any other may end in one of the callee's returns.
std::vector<int> ReturnsOf(const Code& code, const SuccessorLists& graph, int entry) {
  std::vector<int> returns;
  std::vector<bool> seen(code.size());
  for (std::vector<int> open = {entry}; !open.empty();) {
    const int at = open.back();
    open.pop_back();
    if (at >= std::ssize(code) || seen[at] || !code[at]) continue;
    seen[at] = true;
    if (code[at]->op == Op::kRet) returns.push_back(at);
    if (code[at]->op == Op::kCall) {
      open.push_back(at + 1);
      if (code[at]->guard == kPt && IsRealCall(code, at)) continue;
    }
    open.insert(open.end(), graph[at].begin(), graph[at].end());
  }
  return returns;
}

// __trap and __brkpt are one instruction, but ptxas takes only the second to return. That shows
// where nothing else leads to the next instruction, or where that is a BSYNC which would otherwise
// have only one way in, and so nothing to gather.
void AddBreakpointEdges(const Code& code, SuccessorLists& graph) {
  std::vector<int> ways_in(code.size());
  for (const std::vector<int>& successors : graph) {
    for (const int to : successors) ++ways_in[to];
  }
  for (int next = 1; next < std::ssize(code); ++next) {
    if (!code[next - 1] || code[next - 1]->op != Op::kBpt || !graph[next - 1].empty()) continue;
    const bool is_closing_branch =
        code[next] && code[next]->op == Op::kBra && TargetOf(*code[next], next) == next;
    const bool gathers = code[next] && code[next]->op == Op::kBsync;
    if (!is_closing_branch && ways_in[next] <= (gathers ? 1 : 0)) graph[next - 1].push_back(next);
  }
}

}  // namespace

bool HasTarget(const Instruction& in) {
  const Steering steering = EffectsOf(in.op).steering;
  if (steering == Steering::kCall) return in.a.kind == Operand::Kind::kNone && !in.is_absolute;
  // BSSY and WARPSYNC.COLLECTIVE name the place where their lanes meet, but do not go there.
  return steering == Steering::kTarget || in.op == Op::kBssy || in.collective;
}

bool MayFallThrough(const Instruction& in) {
  return !Jumps(in.op) || CallsOutside(in) || in.guard != kPt || in.predicate_in != kPt ||
         in.branch_mode == kBranchIfDiverged || in.branch_mode == kBranchIfConverged;
}

bool IsRealCall(const Code& code, int64_t call) {
  constexpr int64_t kReach = 64;
  const Operand address = Imm((call + 1) * kWordBytes);
  for (int64_t at = call - 1; at >= std::max<int64_t>(call - kReach, 0) && code[at]; --at) {
    const Instruction& in = *code[at];
    if ((in.op == Op::kMov && in.b == address) ||
        (in.op == Op::kImad && in.a == kRz && in.c == address)) {
      return true;
    }
  }
  return false;
}

SuccessorLists Successors(const Code& code, const BranchTargets& targets) {
  SuccessorLists graph(code.size());
  const auto add = [&](int from, int64_t to) {
    if (to >= 0 && to < std::ssize(code)) graph[from].push_back(static_cast<int>(to));
  };
  for (int at = 0; at < std::ssize(code); ++at) {
    if (!code[at]) continue;
    if (MayFallThrough(*code[at])) add(at, at + 1);
    if (Jumps(code[at]->op) && HasTarget(*code[at])) add(at, TargetOf(*code[at], at));
    if (code[at]->op != Op::kBrx) continue;
    if (const auto listed = targets.find(at * kWordBytes); listed != targets.end()) {
      for (const uint32_t target : listed->second) add(at, target / kWordBytes);
    }
  }
  AddBreakpointEdges(code, graph);
  const SuccessorLists without_returns = graph;
  std::map<int, std::vector<int>> returns;
  for (int at = 0; at < std::ssize(code); ++at) {
    if (!code[at] || code[at]->op != Op::kCall || without_returns[at].empty()) continue;
    if (CallsOutside(*code[at])) continue;
    const int callee = without_returns[at].back();
    if (!returns.contains(callee)) returns[callee] = ReturnsOf(code, without_returns, callee);
    for (const int ret : returns[callee]) add(ret, at + 1);
  }
  return graph;
}

std::optional<size_t> AtomicAfterLoad(const Code& code, size_t index) {
  if (!code[index] || (code[index]->op != Op::kLds && code[index]->op != Op::kLd)) return {};
  const Instruction& load = *code[index];
  for (size_t at = index + 1; at < code.size() && code[at] && !Jumps(code[at]->op); ++at) {
    const Instruction& in = *code[at];
    if (!MemoryUseOf(in)) continue;
    const bool fits = in.op == (load.op == Op::kLds ? Op::kAtoms : Op::kAtom) &&
                      in.atomic == kAtomicCasTest && in.b == load.d &&
                      BytesOfAtomic(in.size) == BytesOf(load.size);
    return fits ? std::optional(at) : std::nullopt;
  }
  return {};
}

std::vector<uint8_t> LiveResultWords(const Code& code, const SuccessorLists& successors) {
  using Registers = std::bitset<kZeroRegister + 1>;
  std::vector<Registers> killed(code.size());
  std::vector<Registers> live_before(code.size());
  for (size_t at = 0; at < code.size(); ++at) {
    if (!code[at] || (successors[at].empty() && code[at]->op != Op::kExit)) live_before[at].set();
    for (const RegisterUse& use : code[at] ? UsesOf(*code[at]) : std::vector<RegisterUse>()) {
      if (use.id.file != Operand::Kind::kRegister) continue;
      if (!use.IsWrite()) live_before[at].set(use.id.number);
      if (use.IsWrite() && code[at]->guard == kPt) killed[at].set(use.id.number);
    }
  }
  std::vector<Registers> live_after(code.size());
  for (bool changed = true; std::exchange(changed, false);) {
    for (size_t at = code.size(); at-- > 0;) {
      for (const int next : successors[at]) live_after[at] |= live_before[next];
      const Registers before = live_before[at] | (live_after[at] & ~killed[at]);
      changed |= std::exchange(live_before[at], before) != before;
    }
  }
  std::vector<uint8_t> words(code.size());
  for (size_t at = 0; at < code.size(); ++at) {
    if (!code[at] || code[at]->d.kind != Operand::Kind::kRegister) continue;
    const Registers all((1U << WordsOf(*code[at], &Instruction::d)) - 1);
    const Registers live = live_after[at] >> code[at]->d.value & all;
    words[at] = (live.any() ? live : all).to_ulong();
  }
  return words;
}

}  // namespace doorbell::sass
