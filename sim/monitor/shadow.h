// Room for the stamps of the accesses to each byte of an address space.
//
// A page of memory is cut into cells, as coarsely as the accesses so far allow:
//
//   so far                                       a cell stands for    shadow of 4,096 bytes
//   lane i reads x[32 * k + i], of floats        a row of 32 floats   256 bytes
//   then some lane reads x[5]                    a float              8 KiB
//   then some lane writes one byte               a byte               32 KiB for each of two
//
// A row's cell holds lane 0's stamps. Those of lane i are greater by i.
#pragma once

#include <array>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "sim/monitor/causality.h"

namespace doorbell::sim {

// Two of a cell's reads, or two of its writes. RaceDetector chooses which.
struct KeptAccesses {
  Stamp older = 0;
  Stamp latest = 0;
};

class ShadowPage {
 public:
  static constexpr uint64_t kBytes = 4096;

  // Makes the cells fit accesses of 2^log2_bytes, which then cover one cell or several.
  void FitLanes(int log2_bytes) {
    if (has_rows_ || log2_bytes < log2_grain_) Split(log2_bytes);
  }
  // Whether a row of 32 such accesses is one cell. It is in a page that has had no other kind.
  bool FitRows(int log2_bytes) {
    if (reads_.empty() && writes_.empty()) {
      log2_grain_ = log2_bytes;
      has_rows_ = true;
    }
    return has_rows_ && log2_grain_ == log2_bytes;
  }
  int log2_cell_bytes() const { return log2_grain_ + (has_rows_ ? kLog2RowLanes : 0); }

  // The cells' reads or writes. Null if there have been none, unless the caller `adds` one.
  KeptAccesses* Cells(bool of_writes, bool adds) {
    std::vector<KeptAccesses>& cells = of_writes ? writes_ : reads_;
    if (adds && cells.empty()) cells.resize(kBytes >> log2_cell_bytes());
    return cells.empty() ? nullptr : cells.data();
  }

 private:
  static constexpr int kLog2RowLanes = 5;
  static constexpr int kLog2WidestAccess = 4;

  void Split(int log2_bytes);

  std::vector<KeptAccesses> reads_;
  std::vector<KeptAccesses> writes_;
  int log2_grain_ = kLog2WidestAccess;  // Of the narrowest access.
  bool has_rows_ = false;
};

class Shadow {
 public:
  ShadowPage& PageAt(uint64_t address) {
    const uint64_t page = address / ShadowPage::kBytes;
    Recent& recent = recent_[page / kGroupPages % recent_.size()];
    if (recent.number != page / kGroupPages) recent = Find(page / kGroupPages);
    return (*recent.group)[page % kGroupPages];
  }

 private:
  static constexpr size_t kGroupPages = 64;
  using Group = std::array<ShadowPage, kGroupPages>;
  struct Recent {
    uint64_t number = UINT64_MAX;
    Group* group = nullptr;
  };

  Recent Find(uint64_t number);

  std::unordered_map<uint64_t, Group> groups_;
  std::array<Recent, 61> recent_;  // A prime, since arrays tend to lie powers of two apart.
};

}  // namespace doorbell::sim
