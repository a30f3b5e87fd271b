#include "encoder/sass/sure_words.h"

#include <bitset>
#include <utility>

#include "encoder/sass/operands.h"

namespace doorbell::sass {

std::vector<uint8_t> SureResultWords(const Code& code,
                                     const std::vector<std::vector<int>>& successors,
                                     std::vector<uint8_t> live) {
  using Registers = std::bitset<kZeroRegister + 1>;
  std::vector<Registers> read(code.size());
  std::vector<Registers> written(code.size());
  for (size_t at = 0; at < code.size(); ++at) {
    if (!code[at]) continue;
    for (const RegisterUse& use : UsesOf(*code[at])) {
      if (use.id.file != Operand::Kind::kRegister) continue;
      if (use.IsWrite()) written[at].set(use.id.number);
      if (!use.IsWrite() && code[at]->guard == kPt) read[at].set(use.id.number);
    }
  }
  std::vector<Registers> sure_after(code.size(), ~Registers());
  for (bool changed = true; std::exchange(changed, false);) {
    for (size_t at = code.size(); at-- > 0;) {
      const bool may_end = successors[at].empty() || (code[at] && code[at]->op == Op::kExit);
      Registers sure = may_end ? Registers() : ~Registers();
      for (const int next : successors[at]) {
        sure &= read[next] | (sure_after[next] & ~written[next]);
      }
      changed |= std::exchange(sure_after[at], sure) != sure;
    }
  }
  for (size_t at = 0; at < code.size(); ++at) {
    if (live[at] == 0 || code[at]->op != Op::kLds) continue;
    const Registers sure = sure_after[at] >> code[at]->d.value & Registers(live[at]);
    if (sure.any()) live[at] = sure.to_ulong();
  }
  return live;
}

}  // namespace doorbell::sass
