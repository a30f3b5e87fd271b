#include "sim/monitor/shadow.h"

#include <algorithm>
#include <utility>

#include "program/target/target.h"

namespace doorbell::sim {

void ShadowPage::Split(int log2_bytes) {
  const int log2_grain = std::min(log2_bytes, log2_grain_);
  for (std::vector<KeptAccesses>* cells : {&reads_, &writes_}) {
    if (cells->empty()) continue;
    std::vector<KeptAccesses> finer(kBytes >> log2_grain);
    for (size_t i = 0; i < finer.size(); ++i) {
      const size_t offset = i << log2_grain;
      const Stamp lane = has_rows_ ? (offset >> log2_grain_) % kWarpSize : 0;
      const auto [older, latest] = (*cells)[offset >> log2_cell_bytes()];
      finer[i] = {older != 0 ? older + lane : 0, latest != 0 ? latest + lane : 0};
    }
    *cells = std::move(finer);
  }
  log2_grain_ = log2_grain;
  has_rows_ = false;
}

Shadow::Recent Shadow::Find(uint64_t number) { return {number, &groups_[number]}; }

}  // namespace doorbell::sim
