// The only code that calls Z3.
#pragma once

#include <memory>
#include <string>

#include "verify/bisect.h"

namespace z3 {
class context;
}

namespace doorbell::verify {

// For each query, in Z3's resource units, so that a verdict does not depend on the machine.
inline constexpr unsigned kSolverBudget = 2'000'000;

enum class Encoding { kIntegers, kBitVectors };

class Smt {
 public:
  Smt();
  ~Smt();

  // Free of quantifiers, and exact in both encodings.
  Answer Check(const Expr& condition, Encoding encoding, unsigned budget);

 private:
  Answer Solve(const Expr& condition, Encoding encoding, unsigned budget);

  // One for all queries: making a context takes as long as forty small ones.
  std::unique_ptr<z3::context> context_;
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
