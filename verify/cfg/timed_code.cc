#include "verify/cfg/timed_code.h"

#include <algorithm>

#include "encoder/sass/instruction.h"

namespace doorbell::verify {

TimedCode::TimedCode(const sass::Code& code, const std::vector<std::vector<int>>& successors,
                     const Target& target)
    : successors(successors), timed_(code.size()), ways_in_(code.size()) {
  for (std::vector<int> open = {0}; !open.empty() && !code.empty();) {
    const int at = open.back();
    open.pop_back();
    if (++ways_in_[at] > 1 || !code[at]) continue;
    timed_[at].emplace(*code[at], target);
    if (code[at]->op == sass::Op::kDepbar) {
      uint8_t& limit = count_limits[code[at]->scoreboard];
      limit = std::max<uint8_t>(limit, code[at]->most_pending + 1);
    }
    open.insert(open.end(), successors[at].begin(), successors[at].end());
  }
}

}  // namespace doorbell::verify
