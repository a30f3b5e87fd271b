#include "verify/exec/entrants.h"

#include <algorithm>
#include <optional>
#include <random>
#include <set>
#include <vector>

namespace doorbell::verify {
namespace {

constexpr int kSamples = 12;
// How often a guess at the top of a range is raised before it is given up.
constexpr int kRaises = 3;

// The first two have all variables least and all greatest. The others mix ends, small values and
// any values.
Assignment Sample(const std::set<Variable>& variables, int number) {
  std::minstd_rand random(number + 1);
  Assignment values;
  for (const Variable& variable : variables) {
    const auto [least, most] = variable.range();
    const int kind = number < 2 ? number : static_cast<int>(random() / 256 % 4);
    const Int small = std::clamp<Int>(random() / 256 % 4, least, most);
    const Int any = least + Int(random()) % (most - least + 1);
    values[variable] = kind == 0 ? least : kind == 1 ? most : kind == 2 ? small : any;
  }
  return values;
}

std::optional<Assignment> SampleWhere(const Expr& condition) {
  const std::set<Variable> variables = condition.Variables();
  for (int number = 0; number < kSamples; ++number) {
    Assignment values = Sample(variables, number);
    if (condition.Evaluate(values) != 0) return values;
  }
  return std::nullopt;
}

}  // namespace

Answer Entrants::Find(const Expr& condition) const {
  const Expr query = All({entered_, Related(condition)});
  if (query.Is(0)) return {Answer::kNone};
  if (std::optional<Assignment> values = SampleWhere(query)) {
    return {Answer::kFound, std::move(*values)};
  }
  return solver_ != nullptr ? solver_->FindQuickly(query) : Answer{Answer::kUnknown};
}

bool Entrants::RuleOut(const Expr& condition) const {
  const Expr query = All({entered_, Related(condition)});
  return query.Is(0) ||
         (solver_ != nullptr && !SampleWhere(query) && solver_->IsPlainlyImpossible(query));
}

std::vector<Int> Entrants::Samples(const Expr& value) const {
  std::set<Variable> variables = entered_.Variables();
  variables.merge(value.Variables());
  std::vector<Int> seen;
  for (int number = 0; number < kSamples; ++number) {
    const Assignment values = Sample(variables, number);
    if (entered_.Evaluate(values) != 0) seen.push_back(value.Evaluate(values));
  }
  return seen;
}

Interval Entrants::RangeOf(const Expr& value) const {
  Interval range = value.Range();
  if (value.IsConstant() || solver_ == nullptr) return range;
  std::vector<Int> seen = Samples(value);
  if (seen.empty()) {
    const Answer any = Find(1);
    if (any.status != Answer::kFound) return range;
    seen.push_back(value.Evaluate(any.values));
  }
  // A range that is nearly right is not worth a query.
  const auto [low, high] = std::ranges::minmax(seen);
  if (low < high && range.most <= 2 * high + 2) return range;
  for (int raise = 0; raise < kRaises; ++raise) {
    const Int top = std::ranges::max(seen);
    const Answer higher = Find(Less(top, value));
    if (higher.status == Answer::kNone) range.most = top;
    if (higher.status != Answer::kFound) break;
    seen.push_back(value.Evaluate(higher.values));
  }
  if (std::ranges::min(seen) == range.most && RuleOut(Less(value, range.most))) {
    range.least = range.most;
  }
  return range;
}

}  // namespace doorbell::verify
