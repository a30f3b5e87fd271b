#include "encoder/sass/spare_words.h"

#include <bitset>
#include <set>
#include <tuple>

#include "encoder/sass/effects.h"

namespace doorbell::sass {
namespace {

using SuccessorLists = std::vector<std::vector<int>>;
using Uses = std::vector<std::vector<RegisterUse>>;
using Registers = std::bitset<kZeroRegister + 1>;

// The most instructions that ptxas was seen to take to throw a word away: two comparisons and a
// select.
constexpr int kRelayLimit = 3;
// How far ahead of its use a word is taken to be loaded.
constexpr size_t kLookAhead = 256;

// Whether all that it does is to compute a lane's results from that lane's sources.
bool IsPure(const Instruction& in) {
  return OnlyComputes(in.op) && EffectsOf(in.op).result != ResultFrom::kOtherLanes && !in.uniform;
}

bool MayIgnore(const Instruction& in, const RegisterUse& source) {
  if (source.operand == &Instruction::guard) return false;
  const bool selects = in.op == Op::kSel || in.op == Op::kFsel;
  return in.guard != kPt || CombinesComparison(in) ||
         (selects && source.operand != &Instruction::predicate_in);
}

// Follows what `load` leaves in `id` from first reader to first reader, down the code.
bool MayBeThrownAway(const Code& code, const Uses& uses, size_t load, RegisterId id) {
  int depth = 0;
  for (size_t at = load + 1; at < std::min(code.size(), load + kLookAhead); ++at) {
    const auto source = std::ranges::find_if(
        uses[at], [&](const RegisterUse& use) { return use.id == id && !use.IsWrite(); });
    if (source == uses[at].end()) continue;
    if (!IsPure(*code[at])) return false;
    if (MayIgnore(*code[at], *source)) return true;
    const auto result = std::ranges::find_if(uses[at], &RegisterUse::IsWrite);
    if (result == uses[at].end() || ++depth == kRelayLimit) return false;
    id = result->id;
  }
  return false;
}

// Whether the next instruction down the code to name `id` reads it.
bool IsReadFurtherOn(const Uses& uses, size_t load, RegisterId id) {
  for (size_t at = load + 1; at < uses.size(); ++at) {
    bool is_written = false;
    for (const RegisterUse& use : uses[at]) {
      if (use.id != id) continue;
      if (!use.IsWrite()) return true;
      is_written = true;
    }
    if (is_written) return false;
  }
  return false;
}

// After each instruction, the registers that every path reads under no guard.
std::vector<Registers> AlwaysRead(const Code& code, const Uses& uses,
                                  const SuccessorLists& successors) {
  std::vector<Registers> read(code.size());
  std::vector<Registers> written(code.size());
  for (size_t at = 0; at < code.size(); ++at) {
    for (const RegisterUse& use : uses[at]) {
      if (use.id.file != Operand::Kind::kRegister) continue;
      if (use.IsWrite()) written[at].set(use.id.number);
      if (!use.IsWrite() && code[at]->guard == kPt) read[at].set(use.id.number);
    }
  }
  std::vector<Registers> after(code.size(), ~Registers());
  for (bool changed = true; std::exchange(changed, false);) {
    for (size_t at = code.size(); at-- > 0;) {
      const bool may_end = successors[at].empty() || (code[at] && code[at]->op == Op::kExit);
      Registers sure = may_end ? Registers() : ~Registers();
      for (const int next : successors[at]) sure &= read[next] | (after[next] & ~written[next]);
      changed |= std::exchange(after[at], sure) != sure;
    }
  }
  return after;
}

// A register that may carry a spare word once instruction `after` has run, and the instructions
// that have relayed it so far.
using Carrier = std::tuple<int, RegisterId, int>;

void MarkReaders(const Code& code, const Uses& uses, const SuccessorLists& successors,
                 std::vector<Carrier> open, std::vector<SpareRole>& roles) {
  std::set<Carrier> seen;
  while (!open.empty()) {
    const auto [after, id, depth] = open.back();
    open.pop_back();
    if (!seen.emplace(after, id, depth).second) continue;
    for (const int at : successors[after]) {
      bool is_read = false;
      bool is_written = false;
      for (const RegisterUse& use : uses[at]) {
        if (use.id == id) (use.IsWrite() ? is_written : is_read) = true;
      }
      roles[at].touches |= is_read || is_written;
      if (!is_written || code[at]->guard != kPt) open.emplace_back(at, id, depth);
      if (!is_read || depth == kRelayLimit || !IsPure(*code[at])) continue;
      roles[at].relays = true;
      for (const RegisterUse& use : uses[at]) {
        if (use.IsWrite()) open.emplace_back(at, use.id, depth + 1);
      }
    }
  }
}

}  // namespace

bool CombinesComparison(const Instruction& in) {
  return (in.op == Op::kIsetp || in.op == Op::kFsetp || in.op == Op::kDsetp) &&
         in.combine != kXor && !in.predicate_in.IsHardwired() && !in.predicate_out.IsHardwired() &&
         in.predicate_out2.IsHardwired();
}

std::vector<SpareRole> FindSpareRoles(const Code& code, const SuccessorLists& successors,
                                      const std::vector<uint8_t>& live) {
  std::vector<SpareRole> roles(code.size());
  const auto is_load = [](const auto& in) { return in && in->op == Op::kLds; };
  if (std::ranges::none_of(code, is_load)) return roles;
  Uses uses(code.size());
  for (size_t at = 0; at < code.size(); ++at) {
    if (code[at]) uses[at] = UsesOf(*code[at]);
  }
  const std::vector<Registers> always_read = AlwaysRead(code, uses, successors);
  std::vector<Carrier> carriers;
  for (size_t at = 0; at < code.size(); ++at) {
    if (!is_load(code[at]) || code[at]->guard == !kPt || AtomicAfterLoad(code, at)) continue;
    unsigned always = 0;
    unsigned thrown = 0;
    bool may_be_hoisted = false;  // Above a branch, or out of a loop.
    for (const RegisterUse& use : uses[at]) {
      if (!use.IsWrite() || (live[at] >> use.word & 1) == 0) continue;
      if (MayBeThrownAway(code, uses, at, use.id)) thrown |= 1U << use.word;
      if (always_read[at][use.id.number]) always |= 1U << use.word;
      may_be_hoisted |= code[at]->guard == kPt && IsReadFurtherOn(uses, at, use.id);
    }
    // With no such sign, the load is as the source wrote it.
    if (always == 0 && thrown == 0 && !may_be_hoisted) continue;
    roles[at].loads = live[at] & (thrown | ~always);
    for (const RegisterUse& use : uses[at]) {
      if (use.IsWrite() && (roles[at].loads >> use.word & 1) != 0) {
        carriers.emplace_back(at, use.id, 0);
      }
    }
  }
  MarkReaders(code, uses, successors, std::move(carriers), roles);
  return roles;
}

}  // namespace doorbell::sass
