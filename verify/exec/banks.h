// A launch's constant banks as expressions. Each address in them is a variable, which stands for
// the start of a slice. So for k(x at 1, x at 9) with `x : f32[9]`, the parameters are
//
//     "pointer 0" + 4   and   "pointer 1" + 36
//
// An access belongs to the slice whose variable its address has. Related() rewrites the second as
// "pointer 0" + 36, which is how the two are compared and subtracted.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "base/bytes.h"
#include "base/int.h"
#include "program/expr/expr.h"
#include "verify/exec/contents.h"
#include "verify/exec/opaque_values.h"
#include "verify/exec/thread_context.h"
#include "verify/trace/events.h"

namespace doorbell::verify {

class Banks {
 public:
  // What an address points at the start of.
  struct Origin {
    Space space;
    size_t source;
    Int scale = 1;  // Of the variable, in the address.
  };

  Banks(const ThreadContext& context, OpaqueValues& opaque, Contents& contents);

  // The word at `offset`, which is a multiple of 4. Past a bank's end it is any value.
  Expr Word(size_t bank, const Expr& offset) { return Load(bank, offset, 4); }
  // Congruent to the 1, 2 or 4 bytes at `offset`, which may be taken as aligned.
  Expr Load(size_t bank, const Expr& offset, int bytes);
  // The same value, with one variable for all the pointers into each Storage.
  Expr Related(const Expr& value) const { return value.Substitute(relations_); }
  // Related(value) if no pointer is left in that, as in end - begin; otherwise `value`.
  Expr Cancelled(const Expr& value) const;
  // Where it is a register, the shared window starts at a multiple of 2^32.
  const Variable& shared_window_high() const { return shared_window_high_; }
  const std::map<Variable, Origin>& origins() const { return origins_; }

 private:
  // A variable of the kernel that the plan has made a buffer.
  struct Named {
    size_t argument;
    std::optional<uint32_t> bank;
    Interval bytes;  // Within the bank, or the globals.
  };

  void AddArguments();
  void AddRelocations();
  void AddPointer(size_t bank, int64_t offset, const Origin& origin, const Variable& start,
                  const Expr& at = 0);
  // The one that holds all of `bytes`, or null.
  const Named* NamedAround(std::optional<uint32_t> bank, Interval bytes) const;
  Expr LoadNamed(const Named& named, const Expr& offset, int bytes);
  Expr BytesAt(size_t bank, int64_t offset, int bytes);
  Expr WordAt(size_t bank, int64_t offset);

  const ThreadContext& context_;
  OpaqueValues& opaque_;
  Contents& contents_;
  std::vector<Named> named_;
  Substitution relations_;
  std::map<std::pair<size_t, int64_t>, Expr> words_;
  std::map<Variable, Origin> origins_;
  Variable shared_window_high_;
};

}  // namespace doorbell::verify
