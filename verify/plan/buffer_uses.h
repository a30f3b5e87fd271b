// The launches that touch one buffer.
#pragma once

#include <map>

#include "base/int.h"
#include "program/expr/expr.h"
#include "verify/ledger/instance.h"

namespace doorbell::verify {

// One pointer argument of one instance. The ordinal past the last stands for the end of the run.
struct Use {
  size_t ordinal;
  size_t argument;
  Expr offset;
  Expr bytes;
  bool is_sure = false;  // For a write: every byte is written.
  // For a write that leaves no gap in its hull: the ordinal after which all of that is written.
  size_t done_after = SIZE_MAX;

  Expr Holds(const Expr& byte) const {
    return All({LessEqual(offset, byte), Less(byte, offset + bytes)});
  }
  Interval Hull() const { return {offset.Range().least, (offset + bytes).Range().most - 1}; }
};

struct Gap {
  Assignment iteration;
  Int byte;
};

// Walks every launch. For each read, by its index, the first time that its slice holds a byte that
// is not sure to have been written. Both lists are in order of ordinal.
std::map<size_t, Gap> WalkForGaps(const std::vector<Instance>& instances,
                                  const std::vector<Use>& reads, const std::vector<Use>& writes);

}  // namespace doorbell::verify
