#include "encoder/sass/meeting.h"

#include "encoder/sass/effects.h"

namespace doorbell::sass {
namespace {

// For barrier.sync, ptxas leaves out DEFER_BLOCKING on sm_86, and on sm_90 first tests whether the
// warp is together.
bool IsUnaligned(const Code& code, size_t bar) {
  if (code[bar]->barrier != 0 || code[bar]->blocks_at_once) return true;
  for (size_t at = bar; at-- > 0 && code[at] && code[at]->op != Op::kBar;) {
    if (Jumps(code[at]->op)) return TestsConvergence(*code[at]);
    if (code[at]->op == Op::kShfl || code[at]->op == Op::kVote) break;  // The test is theirs.
  }
  return false;
}

}  // namespace

bool MayMeetAtBoth(const Code& code, size_t first, size_t second) {
  const auto is_plain = [&](size_t at) {
    return code[at]->barrier_mode == kBarrierSync && IsUnaligned(code, at);
  };
  return code[first]->barrier == code[second]->barrier && is_plain(first) && is_plain(second);
}

}  // namespace doorbell::sass
