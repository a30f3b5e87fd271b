#include "program/build/reach.h"

#include <algorithm>

#include "base/int.h"
#include "program/buffer.h"
#include "program/build/homes.h"
#include "program/obligation_kind.h"
#include "program/verdict.h"

namespace doorbell {
namespace {

// Offsets and sizes are right only modulo 2^64. One this small cannot have wrapped, so it is exact.
bool IsSmall(const Expr& expr) {
  const auto [least, most] = expr.Range();
  return std::max(Abs(least), Abs(most)) < Int::Pow2(62);
}

}  // namespace

Reach ReachOf(const Build& build, const ListedLaunch& launch) {
  const Manifest& manifest = build.manifest;
  const auto assumes = [&](ObligationKind kind) {
    return FindAssumption(manifest.sites[launch.site].assumptions, kind) != nullptr;
  };
  if (manifest.verdict == Verdict::kUnknown || assumes(ObligationKind::kBounds) ||
      assumes(ObligationKind::kReadonly)) {
    return {.is_unbounded = true};
  }
  Reach reach;
  for (const Argument& argument : launch.arguments) {
    if (!argument.bound) continue;
    const PlacedBuffer& placed = manifest.buffers[argument.bound->buffer];
    // A variable lies among its kernels' globals, all of which they are taken to write.
    const bool is_read_only = IsReadOnly(placed.buffer.role);
    if (is_read_only && !placed.buffer.variable) continue;
    const Region whole = placed.region();
    const bool is_exact = IsSmall(argument.value) && IsSmall(argument.bound->bytes);
    reach.parts.emplace_back(whole, is_exact ? argument.value : 0,
                             is_exact ? argument.bound->bytes : whole.bytes,
                             !argument.bound->is_const && !is_read_only, launch.repeats);
  }
  for (const Region& bank : BanksAtHome(manifest, launch.kernel)) {
    reach.parts.emplace_back(bank, 0, bank.bytes, false, launch.repeats);
  }
  // NVIDIA does not say how launches that run at once share the memory behind stacks.
  const Region stacks =
      build.images[launch.kernel].local_bytes == 0 ? Region() : manifest.regions.local_memory;
  for (const Region& own : {manifest.kernels[launch.kernel].globals, stacks}) {
    if (own.bytes != 0) reach.parts.emplace_back(own, 0, own.bytes, true, launch.repeats);
  }
  return reach;
}

ReachedBytes::ReachedBytes(Region whole, const Expr& offset, const Expr& bytes, bool may_write,
                           const std::vector<RepeatSpan>& repeats)
    : whole_(whole),
      first_(offset + whole.base),
      end_(first_ + bytes),
      may_write_(may_write),
      first_range_(first_, repeats),
      end_range_(end_, repeats) {}

Region ReachedBytes::At(std::span<const uint64_t> counters) const {
  const Int first = std::clamp<Int>(first_range_.At(counters).least, whole_.base, whole_.end());
  const Int end = std::clamp<Int>(end_range_.At(counters).most, first, whole_.end());
  return {first.LowBits(), end.LowBits() - first.LowBits()};
}

}  // namespace doorbell
