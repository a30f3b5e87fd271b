#include "verify/cfg/operand_reuse.h"

#include "encoder/sass/codec.h"
#include "encoder/sass/effects.h"
#include "encoder/sass/instruction.h"
#include "encoder/sass/operands.h"

namespace doorbell::verify {
namespace {

constexpr int kPositions = 3;

// The registers that an instruction reads in some of the positions, given as a Control::reuse.
sass::RegisterSet ReadIn(const sass::Timed& timed, int positions) {
  sass::RegisterSet registers;
  if (positions == 0) return registers;
  for (const auto& spec : sass::EncodingOf(timed.instruction, *timed.target).operands) {
    if (spec.reuse < 0 || (positions >> spec.reuse & 1) == 0) continue;
    for (const sass::RegisterUse& use : timed.uses) {
      if (use.operand == spec.member) registers.set(sass::BitOf(use.id));
    }
  }
  return registers;
}

bool EndsStraightCode(sass::Op op) { return sass::Jumps(op) || op == sass::Op::kBsync; }

std::optional<int> FindBreaker(const TimedCode& code, int index, int position) {
  sass::RegisterSet kept = ReadIn(code[index], position);
  for (int at = index; kept.any(); ++at) {
    if ((code[at].writes & kept).any() || EndsStraightCode(code[at].instruction.op)) return at;
    if (code.successors[at].empty() || !code.Has(at + 1)) break;
    if ((code[at + 1].reads & kept).any()) kept &= ~ReadIn(code[at + 1], position);
  }
  return std::nullopt;
}

}  // namespace

sass::RegisterSet KeptForReuse(const sass::Timed& timed) {
  return ReadIn(timed, timed.instruction.control.reuse);
}

std::optional<int> FindReuseBreaker(const TimedCode& code, int index) {
  for (int bit = 0; bit < kPositions; ++bit) {
    const int position = code[index].instruction.control.reuse & 1 << bit;
    if (const std::optional<int> breaker = FindBreaker(code, index, position)) return breaker;
  }
  return std::nullopt;
}

}  // namespace doorbell::verify
