#include "encoder/sass/meeting.h"

#include "encoder/sass/effects.h"

namespace doorbell::sass {
namespace {

// For barrier.sync, ptxas leaves out DEFER_BLOCKING on sm_86. On sm_90 it first tests whether the
// warp is together, and a warp that is not goes to a BAR with a register.
bool IsUnaligned(const Code& code, size_t bar) {
  if (code[bar]->barrier != 0 || code[bar]->blocks_at_once) return true;
  if (code[bar]->b.kind != Operand::Kind::kNone) return true;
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
  const auto is_computed = [&](size_t at) { return code[at]->b.kind != Operand::Kind::kNone; };
  const bool may_be_same =
      code[first]->barrier == code[second]->barrier || is_computed(first) || is_computed(second);
  return may_be_same && is_plain(first) && is_plain(second);
}

}  // namespace doorbell::sass
