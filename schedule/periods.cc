#include "schedule/periods.h"

#include <set>

#include "program/argument.h"
#include "program/expr/expr.h"

namespace doorbell::schedule {
namespace {

constexpr size_t kMaxCandidates = 32;

// Adds the period of each quotient in `expr` that has one.
void CollectPeriods(const Expr& expr, const Variable& counter, std::set<Int>& periods) {
  std::map<const Atom*, Int> period_of = {{counter.atom().get(), 1}};
  for (const AtomPtr& atom : expr.Atoms()) {
    Int period = 0;
    for (const Expr& operand : atom->operands) {
      for (const Term& term : operand.terms()) {
        for (const AtomPtr& factor : term.factors) {
          const auto inner = period_of.find(factor.get());
          if (inner == period_of.end()) continue;
          period =
              period == 0 ? inner->second : period / Gcd(period, inner->second) * inner->second;
          period = std::min<Int>(period, kUnrollLimit + 1);
        }
      }
    }
    if (period == 0) continue;
    const bool divides =
        atom->kind == Atom::Kind::kQuotient || atom->kind == Atom::Kind::kRemainder;
    if (divides && atom->operands[1].IsConstant()) {
      period *= std::min<Int>(Abs(atom->operands[1].constant()), kUnrollLimit + 1);
      if (period <= kUnrollLimit) periods.insert(period);
    }
    period_of[atom.get()] = period;
  }
}

void CollectPeriods(const Block& block, const Variable& counter, std::set<Int>& periods) {
  for (const Statement& statement : block) {
    if (const auto* launch = std::get_if<Launch>(&statement)) {
      for (const Expr& extent : launch->grid) CollectPeriods(extent, counter, periods);
      for (const Expr& extent : launch->block) CollectPeriods(extent, counter, periods);
      CollectPeriods(launch->shared_bytes, counter, periods);
      for (const Argument& argument : launch->arguments) {
        CollectPeriods(argument.passed(), counter, periods);
      }
    } else if (const auto* loop = std::get_if<Loop>(&statement)) {
      CollectPeriods(loop->trips, counter, periods);
      CollectPeriods(loop->body, counter, periods);
    } else {
      const auto& branch = std::get<Branch>(statement);
      CollectPeriods(branch.condition, counter, periods);
      CollectPeriods(branch.if_true, counter, periods);
      CollectPeriods(branch.if_false, counter, periods);
    }
  }
}

}  // namespace

std::vector<Int> CandidatePeriods(const Loop& loop) {
  std::set<Int> found;
  CollectPeriods(loop.body, loop.counter, found);
  // Some quotients never change within the loop, so the true period may be the least common
  // multiple of any subset.
  std::set<Int> candidates = {1};
  for (const Int period : found) {
    for (const Int other : std::set(candidates)) {
      const Int both = period / Gcd(period, other) * other;
      if (both <= kUnrollLimit) candidates.insert(both);
    }
    // Keep the largest, which is the likeliest to be a multiple of all the periods.
    while (candidates.size() > kMaxCandidates) candidates.erase(std::prev(candidates.end(), 2));
  }
  return {candidates.begin(), candidates.end()};
}

}  // namespace doorbell::schedule
