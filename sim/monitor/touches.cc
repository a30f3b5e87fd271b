#include "sim/monitor/touches.h"

#include <algorithm>
#include <iterator>

namespace doorbell::sim {

Written* Touches::Begin(Kind kind) {
  if (before_change && (kind == kWrite || kind == kStrongWrite) && !has_writes()) before_change();
  // A store to a flag that is set already would still make the cores fight over its line.
  if (!happened_[kind].load(std::memory_order_relaxed)) happened_[kind] = true;
  return bytes_.empty() ? nullptr : &bytes_[kind];
}

void Touches::Note(Kind kind, Region bytes) {
  Written* record = Begin(kind);
  if (record == nullptr) return;
  Written::ForEachPiece(bytes.base - memory_.base, bytes.bytes,
                        [&](uint64_t offset, uint64_t piece) { record->Mark(offset, piece); });
}

std::vector<Region> Touches::RegionsOf(Kind kind) const {
  if (!Has(kind)) return {};
  if (bytes_.empty()) return {memory_};
  std::vector<Region> regions;
  bytes_[kind].ForEachRun([&](uint64_t offset, uint64_t count) {
    regions.push_back({memory_.base + offset, count});
  });
  return regions;
}

std::vector<Region> Touches::StrongRegions() const {
  std::vector<Region> both;
  std::ranges::merge(RegionsOf(kStrongRead), RegionsOf(kStrongWrite), std::back_inserter(both), {},
                     &Region::base, &Region::base);
  std::vector<Region> joined;
  for (const Region& region : both) {
    if (joined.empty() || joined.back().end() < region.base) joined.push_back(region);
    joined.back().bytes = std::max(joined.back().end(), region.end()) - joined.back().base;
  }
  return joined;
}

}  // namespace doorbell::sim
