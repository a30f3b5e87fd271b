#include "encoder/sass/mask_union.h"

#include "encoder/sass/effects.h"
#include "encoder/sass/instruction.h"

namespace doorbell::sass {

bool TestsUnionOfMasks(const Code& code, size_t at) {
  const Instruction& test = *code[at];
  if (test.guard == kPt) return false;
  while (at-- > 0 && code[at] && !Jumps(code[at]->op)) {
    const Instruction& in = *code[at];
    if (in.d == test.a) return in.op == Op::kRedux && in.redux == kReduxOr;
  }
  return false;
}

}  // namespace doorbell::sass
