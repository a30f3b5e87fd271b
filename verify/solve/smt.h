// The only code that calls Z3.
#pragma once

#include <chrono>
#include <memory>
#include <string>

#include <string_view>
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
  // memory. `purpose` heads the query in a dump.
  Answer Check(const Expr& condition, Encoding encoding, unsigned budget,
               std::string_view purpose = {});

  // For a small query in integers, whose values are not wanted. It first gets a tenth of its budget
  // in a context that the thread keeps, which saves making one. If that is not enough, it gets all
  // of it in a fresh one. Neither sways later calls of Check.
  Answer::Status Glance(const Expr& condition, unsigned budget, std::string_view purpose);

  // Gives back Z3's memory, some 20 MB. The next query starts afresh.
  void Rest();

  // How many queries were ended by the stop, and not by their budget.
  int stops() const { return stops_; }

 private:
  // Makes `context` if it is null.
  Answer SolveIn(std::unique_ptr<Z3Context>& context, const Expr& condition, Encoding encoding,
                 unsigned budget);

  // Made at the first query, and kept: making one takes as long as ten small queries.
  std::unique_ptr<Z3Context> context_;
  Z3Context* running_ = nullptr;  // The one that the watchdog interrupts.
  std::unique_ptr<Watchdog> watchdog_;
  int stops_ = 0;
};

std::string SolverVersion();

}  // namespace doorbell::verify
