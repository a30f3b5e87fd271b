#include "verify/plan/float_checks.h"

#include <algorithm>
#include <iterator>
#include <set>
#include <vector>

#include "base/int.h"
#include "program/entry.h"
#include "program/expr/expr.h"
#include "program/obligation_kind.h"
#include "verify/ledger/place.h"
#include "verify/ledger/result.h"
#include "verify/solve/bisect.h"
#include "verify/solve/cases.h"

namespace doorbell::verify {
namespace {

// For each float: how many cases are evaluated, and for how many that fail a run is sought.
constexpr int kTryLimit = 4096;
constexpr int kRunSearchLimit = 32;

// All the values of a short range. Of a long one, its ends, 0 and the powers of two.
std::vector<Int> ValuesToTry(const Interval& range, int most_values) {
  std::set<Int> values = {range.least, range.most};
  if (range.most - range.least < most_values) {
    for (Int value = range.least; value < range.most; value += 1) values.insert(value);
  }
  for (int exponent = 0; exponent <= Int::kMaxExponent; ++exponent) {
    for (const Int value : {-Int::Pow2(exponent), Int(0), Int::Pow2(exponent)}) {
      if (range.Contains(value)) values.insert(value);
    }
  }
  return {values.begin(), values.end()};
}

// Cases in which the float does not fit, the earliest first.
std::vector<Assignment> Misfits(const FloatCheck& check, const std::vector<Variable>& variables) {
  const int most_values = variables.size() == 1 ? kTryLimit : 64;
  std::vector<std::vector<Int>> choices;
  std::vector<Variable> places;  // In `choices`. NthCase steps the first fastest.
  double cases = 1;
  for (const Variable& variable : variables) {
    choices.push_back(ValuesToTry(variable.range(), most_values));
    places.insert(places.begin(), {variable.name(), {0, choices.back().size() - 1}});
    cases *= static_cast<double>(choices.back().size());
  }
  std::vector<Assignment> misfits;
  for (int index = 0; index < std::min<double>(cases, kTryLimit); ++index) {
    const Assignment place = NthCase(places, index);
    Assignment values;
    for (size_t i = 0; i < variables.size(); ++i) {
      values[variables[i]] = choices[i][place.at(places[places.size() - 1 - i]).As<size_t>()];
    }
    if (!check.value.Fits(check.type, values)) misfits.push_back(values);
  }
  return misfits;
}

void RefuteFirstReached(const Program& program, const FloatCheck& check, const Place& place,
                        const std::vector<Assignment>& misfits, Ledger& ledger) {
  const auto purpose = ledger.solver().For(PurposeOf("launch", place.location) +
                                           ": can a float that does not fit be reached?");
  int searches = 0;
  for (Assignment values : misfits) {
    const Expr reached = place.context.reached.Substitute({values.begin(), values.end()});
    if (reached.Is(0)) continue;
    if (++searches > kRunSearchLimit) return;
    Answer run = ledger.solver().Find(reached, place.SearchOrder(reached));
    if (run.status != Answer::kFound) continue;
    values.merge(run.values);
    // The solver takes a require on floats to go either way.
    for (const Derived& derived : program.derived) {
      const Int value = derived.formula.EvaluateAs(derived.type, values);
      values[derived.variable] = value;
    }
    if (place.context.reached.Evaluate(values) == 0) continue;
    return ledger.Record(ObligationKind::kLaunch, place, Result::Refuted(check.message, values));
  }
}

}  // namespace

void CheckComputedFloats(const Program& program, Ledger& ledger) {
  std::set<Expr, ExprOrder> fitting;
  for (const auto& [context, check] : program.floats) {
    if (fitting.contains(check.bits)) continue;
    const std::set<Variable> mentioned = check.value.Variables();
    std::vector<Variable> integers = context.counters;
    for (const LoopValue& param : context.params) {
      std::ranges::copy(param.value.Variables(), std::back_inserter(integers));
    }
    std::erase_if(integers, [&](const Variable& v) { return !mentioned.contains(v); });
    if (integers.size() != mentioned.size()) continue;
    const std::vector<Assignment> misfits = Misfits(check, integers);
    if (misfits.empty()) fitting.insert(check.bits);
    RefuteFirstReached(program, check, Place::InSource(check.location, context), misfits, ledger);
  }
}

}  // namespace doorbell::verify
