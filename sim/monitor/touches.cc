#include "sim/monitor/touches.h"

namespace doorbell::sim {

Written* Touches::Begin(Kind kind) {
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

}  // namespace doorbell::sim
