#include "verify/audit/touches.h"

#include <algorithm>

#include "base/int.h"
#include "program/buffer.h"
#include "program/obligation_kind.h"
#include "program/target/image.h"
#include "program/verdict.h"
#include "verify/ledger/instance.h"

namespace doorbell::verify {
namespace {

std::vector<TouchedBytes> TouchedBy(const Claims& claims, const Build& build,
                                    const Instance& source, const ListedLaunch& listed) {
  std::vector<TouchedBytes> touched;
  const auto add = [&](Region within, const Expr& offset, const Expr& bytes, bool is_written) {
    const Expr first = offset + within.base;
    const Expr end = first + bytes;
    touched.push_back(
        {first, end, is_written, within, {first, source.repeats}, {end, source.repeats}});
  };
  // The list agrees with the source only modulo 2^64.
  const auto cannot_wrap = [](const Expr& expr) {
    const Interval safe{-Int::Pow2(62), Int::Pow2(62)};
    return safe.Contains(expr.Range().least) && safe.Contains(expr.Range().most);
  };
  for (const auto& [name, position, type, offset, bound] : listed.arguments) {
    if (!bound) continue;
    const Buffer& buffer = claims.program.buffers[bound->buffer];
    const Region whole{claims.placement.buffers[bound->buffer], buffer.type.bytes().As<uint64_t>()};
    const bool is_written = !bound->is_const && !IsReadOnly(buffer.role);
    if (cannot_wrap(offset) && cannot_wrap(bound->bytes)) {
      add(whole, offset, bound->bytes, is_written);
    } else {
      add(whole, 0, whole.bytes, is_written);
    }
  }
  const Image& image = claims.program.images[source.image];
  const Region& globals = build.manifest.kernels[listed.kernel].globals;
  const Region& stacks = claims.placement.regions.local_memory;
  if (!image.globals.empty()) add(globals, 0, globals.bytes, true);
  for (const auto& [number, bank] : build.manifest.kernels[listed.kernel].banks) {
    if (claims.placement.regions.globals.Overlaps(bank)) add(bank, 0, bank.bytes, false);
  }
  if (image.local_bytes != 0) add(stacks, 0, stacks.bytes, true);
  return touched;
}

}  // namespace

Region TouchedBytes::In(std::span<const uint64_t> counters) const {
  const Int low = std::max<Int>(firsts.At(counters).least, within.base);
  const Int high = std::min<Int>(ends.At(counters).most, within.end());
  return low < high ? Region{low.As<uint64_t>(), (high - low).As<uint64_t>()} : Region();
}

Touches TouchesOf(const VerifiedProgram& proved, const Build& build) {
  Touches all(proved.instances().size());
  for (size_t ordinal = 0; ordinal < all.size(); ++ordinal) {
    const Instance& source = proved.instances()[ordinal];
    if (proved.verdict() <= Verdict::kAssumed && !source.Assumes(ObligationKind::kBounds) &&
        !source.Assumes(ObligationKind::kReadonly)) {
      all[ordinal] = TouchedBy(proved.claims(), build, source, build.launches[ordinal]);
    }
  }
  return all;
}

}  // namespace doorbell::verify
