#include "verify/exec/tables.h"

#include <algorithm>
#include <bit>
#include <optional>
#include <span>
#include <vector>

#include "verify/trace/trace.h"

namespace doorbell::verify {
namespace {

// Larger tables are not even read: a __device__ one may have a billion entries.
constexpr int kScanLimit = 1 << 16;

// `entries` lie at first, first + step, and so on.
Expr TreeOf(std::span<const Expr> entries, const Expr& offset, Int first, Int step) {
  if (entries.size() == 1) return entries[0];
  const size_t half = std::bit_ceil(entries.size()) / 2;
  const Int middle = first + step * half;
  return Select(Less(offset, middle), TreeOf(entries.first(half), offset, first, step),
                TreeOf(entries.subspan(half), offset, middle, step));
}

// What each entry adds to the one before, if that is one constant.
std::optional<Int> SlopeOf(const std::vector<Expr>& entries) {
  if (entries.size() < 3) return std::nullopt;
  const Expr slope = entries[1] - entries[0];
  const auto differs = [&](const Expr& a, const Expr& b) { return b - a != slope; };
  if (!slope.IsConstant() || std::ranges::adjacent_find(entries, differs) != entries.end()) {
    return std::nullopt;
  }
  return slope.constant();
}

}  // namespace

Expr LookUp(const Table& table, const Expr& offset, Interval any, OpaqueValues& opaque,
            SharedBy scope) {
  // The offset is `residue` more than a multiple of `step`.
  Int step = (offset - offset.constant()).CommonDivisor();
  Int residue = offset.constant();
  if (step == 0 || step % table.width != 0 || residue % table.width != 0) {
    step = table.width;
    residue = 0;
  }
  const auto [least, most] = offset.Range();
  const Int first = residue + CeilDiv(std::max<Int>(least, 0) - residue, step) * step;
  const Int count = (std::min(most, table.bytes - table.width) - first) / step + 1;
  if (count < 1) return table.outside;
  if (count > kScanLimit) return opaque.Make(any, scope, {offset});
  std::vector<Expr> entries;
  for (Int i = 0; i < count; i += 1) {
    entries.push_back(table.entry((first + i * step).As<int64_t>()));
  }

  const Expr is_inside = All({LessEqual(0, offset), Less(offset, first + count * step)});
  Expr inside;
  if (const std::optional<Int> slope = SlopeOf(entries); slope && is_inside.Is(1)) {
    inside = entries[0] + (offset - first) / step * *slope;
  } else if (count <= kTableLimit) {
    inside = TreeOf(entries, offset, first, step);
  } else {
    if (std::ranges::all_of(entries, &Expr::IsConstant)) {
      const auto [low, high] = std::ranges::minmax(entries, {}, &Expr::constant);
      any = {low.constant(), high.constant()};
    }
    inside = opaque.Make(any, scope, {offset});
  }
  return Select(is_inside, inside, table.outside);
}

}  // namespace doorbell::verify
