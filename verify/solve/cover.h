// Decides whether some patterns hold all the bytes that are wanted.
//
// Each pattern offers ways in which it holds a byte: exact runs if it is small enough to walk, and
// guesses at who writes it (ways.h). Asking the solver about all of them would be slow. So it is
// asked for a wanted byte that the ways chosen so far miss, and the best way that holds that byte
// is chosen next. If there is none, the search ends at once.
#pragma once

#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "program/expr/expr.h"
#include "verify/solve/bisect.h"
#include "verify/solve/byte_runs.h"
#include "verify/solve/pattern.h"
#include "verify/solve/solver.h"

namespace doorbell::verify {

// Whether a query that is not settled briefly gets the solver's whole budget.
enum class Effort { kBrief, kFull };

struct Shortfall {
  // kNone if every wanted byte is held. What is found is a byte that no way holds, which a pattern
  // may hold all the same.
  Answer answer;
  Expr condition;  // True at least wherever a wanted byte is not held.
};

class Cover {
 public:
  // Its digits and steps must have names that nothing but patterns mention.
  void Add(Pattern pattern);

  // Whether the runs that have been walked hold all of `wanted`, whose digits do not matter: the
  // answer is for every value of every variable. It asks no solver.
  bool PlainlyHolds(const Pattern& wanted);

  // For `byte`, wherever `wanted` is true.
  Shortfall Find(const Expr& wanted, const Expr& byte, Effort effort, Solver& solver);

 private:
  // The runs lie at `origin` wherever `guard` is true. Neither mentions a pattern's digits.
  struct Context {
    Expr origin;
    Expr guard;

    friend bool operator<(const Context& a, const Context& b) {
      return a.origin != b.origin ? Precedes(a.origin, b.origin) : Precedes(a.guard, b.guard);
    }
  };

  void Walk(const Pattern& pattern);
  std::vector<Expr> WaysByRuns(const Expr& byte) const;

  static constexpr int64_t kWalkBudget = 3'000'000;

  std::vector<Pattern> patterns_;
  std::optional<std::vector<Pattern>> folded_;
  size_t walked_ = 0;
  std::map<Context, ByteRuns> runs_;
  int64_t budget_ = kWalkBudget;
};

}  // namespace doorbell::verify
