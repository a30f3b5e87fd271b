#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/diagnostic.h"
#include "base/int.h"
#include "program/expr/expr.h"
#include "program/obligation_kind.h"
#include "program/program.h"

namespace doorbell::verify {

// Some iterations of one statement.
struct Place {
  Location location;
  Context context;
  std::vector<Expr> trips;  // Of each source loop, from 0. They order the iterations in time.
  std::vector<Assumption> assumptions;  // Nothing of these kinds is decided here.
  std::optional<size_t> launch;         // The ordinal of the Instance, if this is the place of one.

  static Place InSource(const Location& location, const Context& context) {
    return {location, context, {context.counters.begin(), context.counters.end()}};
  }
  // The loop variables, then the params that `values` settle.
  std::vector<std::pair<std::string, Int>> Named(const Assignment& values) const;
  // The trips, then the params: a failure that is less in these is reported first.
  std::vector<Expr> Order() const;
  // The counters, then the params that `condition` mentions.
  std::vector<Variable> SearchOrder(const Expr& condition) const;
  // Such as "at i = 3, pos = 0: ", or nothing if Named is empty.
  std::string Describe(const Assignment& values) const;
};

}  // namespace doorbell::verify
