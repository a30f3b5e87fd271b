// What a thread's stack holds, for a kernel that writes it only in its OpeningStores.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "base/bytes.h"
#include "base/int.h"
#include "program/expr/expr.h"
#include "verify/exec/thread.h"

namespace doorbell::verify {

class StackContents {
 public:
  explicit StackContents(Thread& thread);

  // The thread's instruction in hand writes these bytes of the stack. Throws Obstacle.
  void NoteStore(const Expr& offset, int bytes);
  // Congruent to the 1, 2 or 4 bytes at `offset`, which may be taken as aligned.
  Expr Load(const Expr& offset, int bytes);

 private:
  struct Byte {
    Expr word;  // The register that it was stored from.
    int index;  // Within that.
  };

  // Nothing if a byte is not known.
  std::optional<Expr> Stored(Int offset, int bytes) const;

  Thread& thread_;
  std::set<size_t> stores_;
  std::map<Int, Byte> bytes_;
};

}  // namespace doorbell::verify
