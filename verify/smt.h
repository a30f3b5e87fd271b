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
  // One for all queries: making a context takes as long as forty small ones.
  std::unique_ptr<z3::context> context_;
};

std::string SolverVersion();

}  // namespace doorbell::verify
