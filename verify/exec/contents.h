// What is known of the values in a launch's slices: their ranges, that an element which the launch
// does not write is the same at each load, what a counterexample has chosen, and statics' contents.
#pragma once

#include <map>
#include <utility>

#include "base/bytes.h"
#include "base/int.h"
#include "program/expr/expr.h"
#include "verify/exec/opaque_values.h"
#include "verify/exec/thread_context.h"
#include "verify/trace/trace.h"

namespace doorbell::verify {

class Contents {
 public:
  // One load, which may be taken as aligned, since `alignment` refutes any other.
  struct Load {
    size_t argument;
    Expr offset;  // In the argument's slice.
    int width;
    SharedBy scope = SharedBy::kAll;  // Who agrees on its value, if the launch may write there.
  };

  Contents(const ThreadContext& context, OpaqueValues& opaque)
      : context_(context), opaque_(opaque) {}

  // Congruent to the load's word that starts at byte `first` of it, or to all of a narrower load.
  Expr WordOf(const Load& load, int first = 0);

  // The value in `range` of a cell that does not change. It is the same at each call.
  Expr Unchanging(const OpaqueValue::Cell& cell, Interval range);

 private:
  // `is_new` is false for the second word of an element that one load gives whole.
  Expr Element(const Load& load, const Expr& offset, int bytes, Interval range, bool is_new = true);

  const ThreadContext& context_;
  OpaqueValues& opaque_;
  // The latest value that was loaded, by storage, size and position in the storage.
  std::map<std::pair<size_t, int>, std::map<Expr, Expr, ExprOrder>> loaded_;
};

}  // namespace doorbell::verify
