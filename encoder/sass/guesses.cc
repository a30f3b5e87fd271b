#include "encoder/sass/guesses.h"

#include <algorithm>
#include <set>

#include "encoder/sass/effects.h"
#include "encoder/sass/instruction.h"
#include "encoder/sass/operands.h"

namespace doorbell::sass {
namespace {

// Instructions from the load to the swap. This bounds the search from each load of a long kernel.
constexpr size_t kFarthestSwap = 64;

bool Touches(const Instruction& in, Touch touch) {
  const std::optional<MemoryUse> use = MemoryUseOf(in);
  return use && use->touch == touch && use->space != Space::kConstant;
}

}  // namespace

bool GuessesForSwap(const Code& code, size_t index) {
  if (!code[index] || !Touches(*code[index], Touch::kRead)) return false;
  const size_t end = std::min(code.size(), index + kFarthestSwap);
  size_t swap = index + 1;
  for (; swap < end && code[swap] && !Touches(*code[swap], Touch::kAtomic); ++swap) {
    if (code[swap]->op == Op::kBar || !MayFallThrough(*code[swap])) return false;
  }
  if (swap == end || !code[swap]) return false;
  if (code[swap]->atomic != kAtomicCas && code[swap]->atomic != kAtomicCasTest) return false;

  std::set<RegisterId> derived;  // From the loaded value.
  for (size_t at = index; at < swap; ++at) {
    const std::vector<RegisterUse> uses = UsesOf(*code[at]);
    const bool derives = at == index || std::ranges::any_of(uses, [&](const RegisterUse& use) {
                           return !use.IsWrite() && derived.contains(use.id);
                         });
    for (const RegisterUse& use : uses) {
      if (use.IsWrite() && derives) derived.insert(use.id);
      if (use.IsWrite() && !derives && code[at]->guard == kPt) derived.erase(use.id);
    }
  }
  return derived.contains({code[swap]->b.kind, code[swap]->b.value});
}

}  // namespace doorbell::sass
