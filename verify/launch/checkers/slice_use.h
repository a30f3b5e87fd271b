// What a launch reads and writes through one pointer, for the proof across launches that each byte
// is written before it is read.
#pragma once

#include <optional>
#include <vector>

#include "base/int.h"
#include "verify/launch/checkers/traced_launch.h"
#include "verify/solve/solver.h"

namespace doorbell::verify {

// Some bytes of a slice.
struct Piece {
  Int first;
  std::optional<Int>
      bytes;  // Nothing for the whole slice, whose size may follow counters and params.

  friend bool operator==(const Piece&, const Piece&) = default;
};

using Pieces = std::vector<Piece>;

inline Pieces WholeSlice() { return {Piece()}; }

// At first it claims nothing.
struct SliceUse {
  Pieces may_read = WholeSlice();  // Of what was there before the launch.
  Pieces may_write = WholeSlice();
  Pieces must_write;
};

// Each list is the whole slice or nothing, unless `finely` allows a walk of a small launch.
SliceUse FindSliceUse(const TracedLaunch& launch, size_t argument, bool finely, Solver& solver);

}  // namespace doorbell::verify
