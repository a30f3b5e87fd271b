// A tile is an aligned run of 2, 4, 8, 16 or 32 lanes, as cooperative groups have it. The mask
//
//     0xff << (lane & 24)
//
// gives each lane its tile of 8. The lanes of that tile differ only in the thread's lowest three
// digits, so what does not mention those is the same for all of them, and no solver need say so.
#pragma once

#include <optional>
#include <vector>

#include "base/int.h"
#include "program/expr/expr.h"
#include "verify/trace/threads.h"

namespace doorbell::verify {

// Whether bit `place` of the 32 in `mask` is set.
Expr HasBit(const Expr& mask, const Expr& place);

class Tiles {
 public:
  // `linear` is a thread's place in its block.
  Tiles(const Threads& threads, Expr linear) : threads_(threads), linear_(std::move(linear)) {}

  // The size of tile, if in every thread `mask` names its tile of that size and nothing more.
  std::optional<int> SizeNamedBy(const Expr& mask) const;
  // A size of tile that, in every thread, holds both its own lane and `lane`.
  int SizeThatHolds(const Expr& lane) const;
  // The count of bits in `mask`, if that follows from the lane as evenly as its rank in a tile
  // does.
  std::optional<Expr> CountOfBits(const Expr& mask) const;

  // The thread's digits that may differ within a tile.
  std::vector<Variable> DigitsWithin(int size) const;
  // Two lanes of a warp are in one tile just where they agree on all of these.
  std::vector<Expr> Coordinates(int size) const;
  // The lane digits of the thread at `lane` of the same warp.
  Substitution DigitsAt(const Expr& lane) const;

 private:
  struct Sample {
    Assignment thread;
    int lane;
    Int value;
  };
  // Every value of `expr`, with its lane. Nothing if it depends on more than the thread.
  std::optional<std::vector<Sample>> Samples(const Expr& expr) const;

  const Threads& threads_;
  Expr linear_;
};

}  // namespace doorbell::verify
