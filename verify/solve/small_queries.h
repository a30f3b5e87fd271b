// Most queries are small and linear, many come again in other launches, and each takes Z3 less time
// than making a context does. So solvers that are otherwise kept apart share their contexts and
// answers for these.
//
// That leaves each solver's results independent of the others. Only "sat" or "unsat" is shared,
// never values. A shared context gets a tenth of the budget, and if that is not enough a fresh one
// gets it all.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>
#include <vector>

#include "program/expr/expr.h"
#include "verify/solve/bisect.h"
#include "verify/solve/smt.h"

namespace doorbell::verify {

// Any number of threads may use one.
class SmallQueries {
 public:
  explicit SmallQueries(unsigned budget) : budget_(budget) {}

  // Nothing unless `condition` is small and linear. Adds to `stops` as Smt counts them.
  std::optional<Answer::Status> Ask(const Expr& condition, std::string_view purpose, int& stops);

 private:
  unsigned budget_;
  std::mutex mutex_;
  std::map<Expr, Answer::Status, ExprOrder> answers_;
  std::vector<std::unique_ptr<Smt>> idle_;
};

}  // namespace doorbell::verify
