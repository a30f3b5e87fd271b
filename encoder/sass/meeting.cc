#include "encoder/sass/meeting.h"

#include "encoder/sass/operands.h"

namespace doorbell::sass {
namespace {

// Values of `ordering`, named as nvdisasm prints them. The rest are kinds of CONSTANT.
enum Ordering : uint8_t {
  kUnordered = 0,
  kStrongSm = 5,
  kStrongGpuPrivate = 6,
  kStrongGpu = 7,
  kMmioGpu = 8,
  kStrongSys = 10,
  kMmioSys = 12,
};

bool ReachesDevice(uint8_t ordering) {
  return ordering == kStrongGpuPrivate || ordering == kStrongGpu || ordering == kMmioGpu ||
         ordering == kStrongSys || ordering == kMmioSys;
}

// For barrier.sync, ptxas leaves out DEFER_BLOCKING on sm_86, and on sm_90 first tests whether the
// warp is together.
bool IsUnaligned(const Code& code, size_t bar) {
  if (code[bar]->number != 0 || code[bar]->hint != 0) return true;
  for (size_t at = bar; at-- > 0 && code[at] && code[at]->op != Op::kBar;) {
    if (Jumps(code[at]->op)) return TestsConvergence(*code[at]);
    if (code[at]->op == Op::kShfl || code[at]->op == Op::kVote) break;  // The test is theirs.
  }
  return false;
}

}  // namespace

bool MayMeetAtBoth(const Code& code, size_t first, size_t second) {
  const auto is_plain = [&](size_t at) {
    return code[at]->function == kBarrierSync && IsUnaligned(code, at);
  };
  return code[first]->number == code[second]->number && is_plain(first) && is_plain(second);
}

Strength StrengthOf(const Instruction& in) {
  const std::optional<MemoryUse> use = MemoryUseOf(in);
  if (!use) return Strength::kWeak;
  if (ReachesDevice(in.ordering)) return Strength::kDevice;
  if (use->touch != Touch::kAtomic) {
    return in.ordering == kStrongSm ? Strength::kBlock : Strength::kWeak;
  }
  return in.ordering == kUnordered ? Strength::kDevice : Strength::kBlock;
}

bool UsesReadOnlyCache(const Instruction& load) {
  return load.ordering != kUnordered && load.ordering != kStrongSm && !ReachesDevice(load.ordering);
}

}  // namespace doorbell::sass
