// Entry points, and the scalars that are given for each run of one.
#pragma once

#include <string>
#include <vector>

#include "base/diagnostic.h"
#include "base/element_type.h"
#include "base/int.h"
#include "program/expr/expr.h"
#include "program/expr/real.h"

namespace doorbell {

struct Param {
  std::string name;
  ElementType type;
  Interval range;  // Of an integer's value, or of a float's bits.

  Variable variable() const { return {"param " + name, range}; }
  friend bool operator==(const Param&, const Param&) = default;
};

// A value that each run computes from its params. To a proof it is any value in its range.
struct Derived {
  Variable variable;
  ElementType type;
  Real formula;  // The variable is formula.EvaluateAs(type).

  friend bool operator==(const Derived&, const Derived&) = default;
};

// Something that must hold: a `require` on params, a kernel's `requires`, or the check that a float
// fits its type.
struct Condition {
  Expr holds;
  std::string message;  // For when it does not.
  Location location;
  bool is_assumed = true;  // By proofs, as a `require` is. The check that a float fits is not.
};

struct Entry {
  std::string name;
  std::vector<Param> params;
  std::vector<Condition> conditions;  // Checked at each run.
};

// Such as "pos = 3, rate = 0.5".
std::string DescribeParams(const std::vector<Param>& params, const Assignment& values);

}  // namespace doorbell
