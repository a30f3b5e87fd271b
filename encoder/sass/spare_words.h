// ptxas loads shared memory ahead of the condition or the loop that guards its use, and widens
// loads:
//
//     LDS.128 R4, [0x10]          R4 to R7, though only some warps have left a sum there
//     SEL R4, R4, RZ, P2          R4 is thrown away unless P2 holds
//     IADD3 R0, R4, R9, R0
//
// Such a word is "spare". Where it is thrown away it may be unwritten, or another thread's, and no
// harm is done. So it counts as read only where it is used, which Carried works out.
#pragma once

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "encoder/sass/flow.h"
#include "encoder/sass/instruction.h"
#include "encoder/sass/operands.h"
#include "encoder/sass/semantics.h"

namespace doorbell::sass {

// What one instruction does about spare words.
struct SpareRole {
  uint8_t loads = 0;     // A bit for each word of its result that is spare.
  bool touches = false;  // It may read or overwrite a register that carries one.
  bool relays = false;   // Its results carry what its sources did. Any other reader uses that.
};

// For each instruction. `live` is from LiveResultWords. These are guesses, which decide only how
// closely a word is followed.
std::vector<SpareRole> FindSpareRoles(const Code& code,
                                      const std::vector<std::vector<int>>& successors,
                                      const std::vector<uint8_t>& live);

// Whether it compares two values and combines that with a predicate, so that either may not matter.
bool CombinesComparison(const Instruction& in);

// The registers that carry spare words, and when they do. The verifier's Condition is a set of
// paths, and the monitor's a set of lanes. A Logic has:
//   Both(a, b), Either(a, b), Unless(a)   of Conditions; Condition{} is never
//   Where(predicate)                      the Condition that this operand is true
//   machine()                             for Semantics
//   Use(word, condition)                  told where a word is used
template <typename Condition>
class Carried {
 public:
  using Words = std::map<size_t, Condition>;  // By a number that the caller gives each word.

  // Before `in` runs, where `here` holds.
  template <typename Logic>
  void Pass(const Instruction& in, bool relays, Condition here, Logic& logic) {
    const std::vector<RegisterUse> uses = UsesOf(in);
    const auto is_carrier = [&](const RegisterUse& use) { return registers.contains(use.id); };
    if (std::ranges::none_of(uses, is_carrier)) return;
    const bool compares_spare = std::ranges::any_of(uses, [&](const RegisterUse& use) {
      return !use.IsWrite() && use.operand != &Instruction::predicate_in && is_carrier(use);
    });
    const Condition runs = logic.Both(here, logic.Where(in.guard));
    Words taken;
    for (const RegisterUse& use : uses) {
      if (use.IsWrite() || !is_carrier(use)) continue;
      Condition matters = use.operand == &Instruction::guard ? here : runs;
      if (relays) matters = logic.Both(matters, Matters(in, use, compares_spare, logic));
      for (const auto& [word, carries] : registers.at(use.id)) {
        taken[word] = logic.Either(taken[word], logic.Both(carries, matters));
      }
    }
    if (!relays) {
      for (const auto& [word, used] : std::exchange(taken, {})) logic.Use(word, used);
    }
    for (const RegisterUse& use : uses) {
      if (!use.IsWrite()) continue;
      Words& held = registers[use.id];
      for (auto& [word, carries] : held) carries = logic.Both(carries, logic.Unless(runs));
      for (const auto& [word, carries] : taken) held[word] = logic.Either(held[word], carries);
      std::erase_if(held, [](const auto& entry) { return entry.second == Condition{}; });
      if (held.empty()) registers.erase(use.id);
    }
  }

  std::map<RegisterId, Words> registers;

 private:
  // When the result depends on that source. Of a comparison and the predicate that it is combined
  // with, only one may excuse the other, or two spare words could each hide behind the other.
  template <typename Logic>
  static Condition Matters(const Instruction& in, const RegisterUse& use, bool compares_spare,
                           Logic& logic) {
    const Condition always = logic.Unless(Condition{});
    const auto where = [&](Condition condition, bool truth) {
      return truth ? condition : logic.Unless(condition);
    };
    if (use.operand == &Instruction::guard) return always;
    const bool is_data = use.operand != &Instruction::predicate_in;
    if (in.op == Op::kSel || in.op == Op::kFsel) {
      return is_data ? where(logic.Where(in.predicate_in), use.operand == &Instruction::a) : always;
    }
    if (!CombinesComparison(in)) return always;
    if (is_data) return where(logic.Where(in.predicate_in), in.combine == kAnd);
    if (compares_spare || in.op != Op::kIsetp) return always;
    return where(Comparison(in, logic), in.combine == kAnd);
  }

  // The comparison alone. It borrows the instruction's own result register.
  template <typename Logic>
  static Condition Comparison(Instruction in, Logic& logic) {
    auto& machine = logic.machine();
    const auto before = machine.Read(in.predicate_out, 0);
    in.combine = kAnd;
    in.predicate_in = kPt;
    Semantics(in, machine).Execute();
    const Condition outcome = logic.Where(in.predicate_out);
    machine.Write(in.predicate_out, 0, before);
    return outcome;
  }
};

}  // namespace doorbell::sass
