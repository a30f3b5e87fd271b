#include "sim/machine/uniform_liveness.h"

#include <utility>

#include "encoder/sass/operands.h"

namespace doorbell::sim {

UniformLiveness::UniformLiveness(const sass::Code& code)
    : written_(code.size()), live_(code.size()) {
  using Kind = sass::Operand::Kind;
  for (size_t at = 0; at < code.size(); ++at) {
    if (!code[at]) continue;
    for (const sass::RegisterUse& use : sass::UsesOf(*code[at])) {
      UniformSet& set = use.IsWrite() ? written_[at] : live_[at];
      const int64_t number = use.id.number;
      // An operand of several words may run past the last register.
      if (use.id.file == Kind::kUniform && number < sass::kZeroUniform) set.set(number);
      if (use.id.file == Kind::kUniformPredicate) set.set(sass::kZeroUniform + number);
    }
  }
  const std::vector<std::vector<int>> successors = sass::Successors(code);
  for (bool has_grown = true; std::exchange(has_grown, false);) {
    for (size_t at = code.size(); at-- > 0;) {
      const bool always_writes = code[at] && code[at]->guard == sass::kPt;
      const UniformSet kept = always_writes ? ~written_[at] : ~UniformSet();
      const UniformSet before = live_[at];
      for (const int next : successors[at]) live_[at] |= live_[next] & kept;
      has_grown |= live_[at] != before;
    }
  }
}

}  // namespace doorbell::sim
