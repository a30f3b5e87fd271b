// The only code that calls Z3.
#pragma once

#include <chrono>
#include <memory>
#include <string>

#include "program/expr/expr.h"
#include "verify/solve/bisect.h"

namespace doorbell::verify {

// For each query, in Z3's resource units, so that a verdict does not depend on the machine.
inline constexpr unsigned kSolverBudget = 2'000'000;
// Some of Z3's procedures hardly count their work, so a query also ends after this much processor
// time. A whole budget usually takes seconds.
inline constexpr std::chrono::seconds kSolverStop{120};

class Watchdog;
class Z3Context;

enum class Encoding { kIntegers, kBitVectors };

class Smt {
 public:
  explicit Smt(std::chrono::nanoseconds stop = kSolverStop);
  ~Smt();

  // Free of quantifiers, and exact in both encodings. Throws std::bad_alloc if Z3 runs out of
  // memory.
  Answer Check(const Expr& condition, Encoding encoding, unsigned budget);

  // How many queries were ended by the stop, and not by their budget.
  int stops() const { return stops_; }

 private:
  Answer Solve(const Expr& condition, Encoding encoding, unsigned budget);

  // One for all queries: making a context takes as long as forty small ones.
  std::unique_ptr<Z3Context> context_;
  std::unique_ptr<Watchdog> watchdog_;
  int stops_ = 0;
};

// While one lives, it hears of every query that any Smt answers. The newest hides the others.
class QueryListener {
 public:
  QueryListener();
  QueryListener(const QueryListener&) = delete;
  QueryListener& operator=(const QueryListener&) = delete;
  virtual ~QueryListener();

  // A whole SMT-LIB 2 script, whose status is the answer that Z3 gave.
  virtual void OnQuery(const std::string& script) = 0;

 private:
  QueryListener* hidden_;
};

std::string SolverVersion();

}  // namespace doorbell::verify
