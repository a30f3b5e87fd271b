// The only code that calls Z3.
#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <string_view>

#include "program/expr/expr.h"
#include "verify/solve/bisect.h"

namespace doorbell::verify {

// The tries at a query get shares of this. It is in Z3's resource units, so that a verdict does not
// depend on the machine.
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
  // memory. `purpose` heads the query in a dump.
  Answer Check(const Expr& condition, Encoding encoding, unsigned budget,
               std::string_view purpose = {});

  // How many queries were ended by the stop, and not by their budget.
  int stops() const { return stops_; }
  // The resource units that its queries have taken.
  uint64_t spent() const { return spent_; }

 private:
  Answer Solve(const Expr& condition, Encoding encoding, unsigned budget);

  // Made at the first query, and kept: making one takes as long as ten small queries.
  std::unique_ptr<Z3Context> context_;
  std::unique_ptr<Watchdog> watchdog_;  // Likewise.
  std::chrono::nanoseconds stop_;
  int stops_ = 0;
  uint64_t spent_ = 0;
  uint32_t resource_count_ = 0;  // The context's, after the last query.
};

// Tells the newest QueryListener, if one lives. `purpose` heads the query.
void DumpQuery(const Expr& condition, Encoding encoding, const Answer& answer,
               std::string_view purpose);

std::string SolverVersion();

}  // namespace doorbell::verify
