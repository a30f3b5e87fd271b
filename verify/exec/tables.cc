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

// The entries that a load may reach.
struct Reached {
  Int first;
  Int step;
  std::vector<Expr> entries;

  Expr Holds(const Expr& offset) const {
    return All({LessEqual(0, offset), Less(offset, first + step * entries.size())});
  }
};

// Nothing if they are too many to read.
std::optional<Reached> ReachedBy(const Table& table, const Expr& offset) {
  // The offset is `residue` more than a multiple of `step`.
  Int step = (offset - offset.constant()).CommonDivisor();
  Int residue = offset.constant();
  if (step == 0 || step % table.width != 0 || residue % table.width != 0) {
    step = table.width;
    residue = 0;
  }
  const auto [least, most] = offset.Range();
  Reached reached{residue + CeilDiv(std::max<Int>(least, 0) - residue, step) * step, step};
  const Int count = (std::min(most, table.bytes - table.width) - reached.first) / step + 1;
  if (count > kScanLimit) return std::nullopt;
  for (Int i = 0; i < count; i += 1) {
    reached.entries.push_back(table.entry((reached.first + i * step).As<int64_t>()));
  }
  return reached;
}

std::optional<Expr> ChoiceAmong(const Reached& reached, const Table& table, const Expr& offset) {
  const auto& [first, step, entries] = reached;
  if (entries.empty()) return table.outside;
  const Expr is_inside = reached.Holds(offset);
  if (const std::optional<Int> slope = SlopeOf(entries); slope && is_inside.Is(1)) {
    return entries[0] + (offset - first) / step * *slope;
  }
  if (std::ssize(entries) > table.limit) return std::nullopt;
  return Select(is_inside, TreeOf(entries, offset, first, step), table.outside);
}

}  // namespace

std::optional<Expr> SpelledOut(const Table& table, const Expr& offset) {
  const std::optional<Reached> reached = ReachedBy(table, offset);
  return reached ? ChoiceAmong(*reached, table, offset) : std::nullopt;
}

Expr LookUp(const Table& table, const Expr& offset, Interval any, OpaqueValues& opaque,
            SharedBy scope) {
  const std::optional<Reached> reached = ReachedBy(table, offset);
  if (!reached) return opaque.Make(any, scope, {offset});
  if (std::optional<Expr> value = ChoiceAmong(*reached, table, offset)) return *value;
  if (std::ranges::all_of(reached->entries, &Expr::IsConstant)) {
    const auto [low, high] = std::ranges::minmax(reached->entries, {}, &Expr::constant);
    any = {low.constant(), high.constant()};
  }
  return Select(reached->Holds(offset), opaque.Make(any, scope, {offset}), table.outside);
}

}  // namespace doorbell::verify
