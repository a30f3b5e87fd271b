#include "verify/launch/checkers/rows.h"

#include <set>

#include "program/grid.h"
#include "verify/solve/bisect.h"
#include "verify/solve/solver.h"

namespace doorbell::verify {

std::vector<Rows> InRows(const Expr& distance) {
  std::set<Int> strides;
  for (const Term& term : distance.terms()) strides.insert(Abs(term.coefficient));
  std::vector<Rows> ways;
  for (const Int stride : strides) {
    if (stride == *strides.begin() || (stride % 2 == 0 && strides.contains(stride / 2))) continue;
    std::vector<Term> whole = distance.terms();
    std::erase_if(whole, [&](const Term& term) { return term.coefficient % stride != 0; });
    const Expr count = Expr(distance.constant() + stride / 2, std::move(whole)) / stride;
    ways.push_back({stride, count, distance - count * stride});
  }
  return ways;
}

bool FallsBetweenRows(const Rows& rows, Interval overlap) {
  const Interval rest = rows.rest.Range();
  return CeilDiv(overlap.least - rest.most, rows.length) >
         (overlap.most - rest.least) / rows.length;
}

Expr SteeredByRows(const Expr& race, const std::vector<Rows>& ways, const LaunchInputs& launch,
                   const Proof& proof) {
  if (ways.empty()) return race;
  std::vector<Expr> parts = {race};
  for (const Rows& rows : ways) {
    const Expr& n = rows.count;
    parts.push_back(Any({Less(n, -1), Equal(n, -1), Equal(n, 0), Equal(n, 1), Less(1, n)}));
  }
  const Expr steered = All(parts);
  const auto is_quick = [&](const Expr& query) {
    return proof.solver().FindQuickly(All({launch.iterations.reached, query})).status !=
           Answer::kUnknown;
  };
  const bool helps =
      GridFollowsCounters(launch.grid) || (proof.holds() && !is_quick(race) && is_quick(steered));
  return helps ? steered : race;
}

}  // namespace doorbell::verify
