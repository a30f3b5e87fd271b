#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "base/int.h"
#include "host/codegen/c_text.h"
#include "program/build/manifest.h"
#include "program/entry.h"
#include "program/expr/expr.h"

namespace doorbell::codegen {

// An entry's expressions as the runtime's steps. A step is one operation on earlier steps, and what
// expressions have in common is computed once. For `pos / 8 + i`, the quotient is computed once for
// a call, and the loop's counter `i` is added once for each launch.
class Steps {
 public:
  Steps(const Manifest& manifest, size_t entry);

  // Adds steps for the parts of the expression that depend on no loop counter. That must be done
  // for every expression before the first launch is started, since those steps are taken once for a
  // whole call.
  void AddRunParts(const Expr& expr);
  // Forgets the steps that depend on counters: a launch takes only its own.
  void StartLaunch();
  // Adds any steps that the expression lacks, and returns the index of the one with its value.
  int Of(const Expr& expr);

  const Items& rows() const { return rows_; }

 private:
  int Add(std::string_view op, int a = 0, int b = 0, int c = 0, Int constant = 0);
  int Constant(Int value) { return Add("CONSTANT", 0, 0, 0, value); }
  int OfAtom(const AtomPtr& atom);
  int Compute(const AtomPtr& atom);
  int OfDerived(const Derived& derived);
  bool HasCounter(const AtomPtr& atom);

  std::map<Variable, int> params_;
  std::map<Variable, const Derived*> derived_;
  std::map<AtomPtr, bool> has_counter_;
  Items rows_;
  bool is_in_launch_ = false;
  // The steps made so far: [0] has those of the whole call, and [1] those of the current launch.
  std::array<std::map<std::string, int>, 2> by_row_;
  std::array<std::map<AtomPtr, int>, 2> by_atom_;
};

}  // namespace doorbell::codegen
