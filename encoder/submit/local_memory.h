// The memory behind threads' stacks, sized as tinygrad and NVK size it, for the largest chip.
#pragma once

#include "base/bytes.h"
#include "program/target/target.h"

namespace doorbell::submit {

inline constexpr uint64_t kSmsPerTpc = 2;
inline constexpr uint64_t kTpcGranule = 0x8000;

constexpr uint64_t TpcCount(const Target& target) { return target.max_sms / kSmsPerTpc; }

// `local_bytes` is the most that any QMD asks for.
constexpr uint64_t LocalBytesPerTpc(const Target& target, uint64_t local_bytes) {
  if (local_bytes == 0) return 0;
  const uint64_t warp = AlignUp(kWarpSize * (local_bytes + kStackReserve), 0x200);
  return AlignUp(warp * target.max_resident_warps * kSmsPerTpc, kTpcGranule);
}

constexpr uint64_t LocalMemoryBytes(const Target& target, uint64_t local_bytes) {
  return AlignUp(LocalBytesPerTpc(target, local_bytes) * TpcCount(target), 0x20000);
}

}  // namespace doorbell::submit
