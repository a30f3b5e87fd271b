// A second thread, or a second time in one thread: a trace's variables under new names. Two threads
// of a block write one byte if this can be true:
//
//     SecondThread other(trace, trace.threads.thread_digits, SharedBy::kAll);
//     All({other.Differs(trace.threads.ids.thread), Equal(store.offset, other(store.offset))})
#pragma once

#include "program/argument.h"
#include "program/expr/expr.h"
#include "verify/trace/clock.h"
#include "verify/trace/trace.h"

namespace doorbell::verify {

class SecondThread {
 public:
  // Renames `digits`. An opaque value keeps its name only if its scope is at least `shared`, and
  // all that it depends on keeps its name too.
  SecondThread(const Trace& trace, const std::vector<Variable>& digits, SharedBy shared);

  Expr operator()(const Expr& expr);
  Clock operator()(const Clock& clock);
  const std::vector<Variable>& digits() const { return digits_; }
  // Each variable that has been renamed so far, with its new name.
  const Substitution& renamed() const { return renamed_; }
  Expr Differs(const Extents& ids);
  // Its values, under the trace's own names.
  Assignment View(const Assignment& values) const;

 private:
  bool Renames(const Variable& variable);

  const Trace& trace_;
  SharedBy shared_;
  Substitution renamed_;
  std::set<Variable> kept_;
  std::vector<Variable> digits_;
};

}  // namespace doorbell::verify
