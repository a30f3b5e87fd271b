// A second thread, or a second time in one thread: a summary's variables under new names.
#pragma once

#include "program/argument.h"
#include "program/expr/expr.h"
#include "verify/trace/summary.h"
#include "verify/trace/trace.h"

namespace doorbell::verify {

class SecondThread {
 public:
  // Renames `digits`. An unknown keeps its name only if its scope is at least `shared`, and all
  // that it depends on keeps its name too.
  SecondThread(const Summary& summary, const std::vector<Variable>& digits, SharedBy shared);

  Expr operator()(const Expr& expr);
  const std::vector<Variable>& digits() const { return digits_; }
  Expr Differs(const Extents& ids);
  // Two loads of one unchanging element give one value. It covers what has been renamed so far.
  Expr LoadsAgree();
  // Its values, under the summary's own names.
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
