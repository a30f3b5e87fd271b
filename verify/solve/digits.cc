#include "verify/solve/digits.h"

#include <algorithm>
#include <map>
#include <vector>

#include "base/int.h"
#include "verify/solve/atoms.h"

namespace doorbell::verify {
namespace {

constexpr int kMaxSplits = 64;

// (variable + shift) / divisor
struct Split {
  Variable variable;
  Int shift;
  Int divisor;
};

// The largest divisor goes first, since smaller ones then apply to its remainder.
std::optional<Split> NextSplit(const Expr& condition, const std::set<Variable>& whole) {
  std::optional<Split> best;
  for (const AtomPtr& atom : condition.Atoms()) {
    if (atom->kind != Atom::Kind::kQuotient || !atom->operands[1].IsConstant()) continue;
    const Int shift = atom->operands[0].constant();
    const Int divisor = atom->operands[1].constant();
    const Expr unshifted = atom->operands[0] - shift;
    if (unshifted.AsAtom() == nullptr || unshifted.AsAtom()->kind != Atom::Kind::kVariable) {
      continue;
    }
    const Variable variable(unshifted.terms()[0].factors[0]);
    if (!whole.contains(variable) && (!best || divisor > best->divisor)) {
      best = {variable, shift, divisor};
    }
  }
  return best;
}

// A term in which a variable stands.
struct Use {
  size_t sum;
  Term cofactor;  // The term without the variable.
};

std::map<Variable, std::vector<Use>> UsesIn(const Expr& condition) {
  std::map<Variable, std::vector<Use>> uses;
  const std::vector<Expr> sums = SumsIn(condition);
  for (size_t sum = 0; sum < sums.size(); ++sum) {
    for (const Term& term : sums[sum].terms()) {
      for (auto factor = term.factors.begin(); factor != term.factors.end(); ++factor) {
        if ((*factor)->kind != Atom::Kind::kVariable) continue;
        Term cofactor = term;
        cofactor.factors.erase(cofactor.factors.begin() + (factor - term.factors.begin()));
        uses[Variable(*factor)].push_back({sum, std::move(cofactor)});
      }
    }
  }
  return uses;
}

// Whether `high` stands just where `low` does, and weighs `weight` times as much.
bool IsHigherDigit(const std::vector<Use>& high, const std::vector<Use>& low, Int weight) {
  return high.size() == low.size() && std::ranges::all_of(high, [&](const Use& a) {
           return std::ranges::any_of(low, [&](const Use& b) {
             return a.sum == b.sum && a.cofactor.factors == b.cofactor.factors &&
                    a.cofactor.coefficient == b.cofactor.coefficient * weight;
           });
         });
}

}  // namespace

DigitForm DigitForm::Of(const Expr& condition) {
  DigitForm form{condition, {}, condition.Variables()};
  for (const Variable& variable : form.taken) form.originals[variable] = variable;
  return form;
}

Variable DigitForm::Fresh(std::string_view name, const Interval& range) {
  for (size_t number = taken.size();; ++number) {
    const auto [variable, is_new] = taken.emplace(fmt::format("{} {}", name, number), range);
    if (is_new) return *variable;
  }
}

void DigitForm::Substitute(const Substitution& replacements) {
  condition = condition.Substitute(replacements);
  for (auto& [variable, original] : originals) original = original.Substitute(replacements);
}

Answer DigitForm::Restore(const Answer& answer) const {
  Answer restored{answer.status};
  if (answer.status != Answer::kFound) return restored;
  for (const auto& [variable, original] : originals) {
    restored.values[variable] = original.Evaluate(answer.values);
  }
  return restored;
}

void SplitDigits(DigitForm& form, const std::set<Variable>& whole) {
  for (int splits = 0; splits < kMaxSplits; ++splits) {
    const std::optional<Split> split = NextSplit(form.condition, whole);
    if (!split) break;
    const auto [least, most] = split->variable.range();
    const Variable high = form.Fresh("high digit", {(least + split->shift) / split->divisor,
                                                    (most + split->shift) / split->divisor});
    const Variable low = form.Fresh("low digit", {0, split->divisor - 1});
    const Expr value = Expr(high) * split->divisor + low - split->shift;
    form.Substitute({{split->variable, value}});
    form.condition = All({form.condition, LessEqual(least, value), LessEqual(value, most)});
  }
}

void JoinDigits(DigitForm& form) {
  const std::map<Variable, std::vector<Use>> uses = UsesIn(form.condition);
  // Lower digits weigh less, so each number is met at its lowest.
  std::vector<Variable> left;
  for (const auto& [variable, where] : uses) {
    if (variable.range().least == 0 && variable.range().most <= INT32_MAX) left.push_back(variable);
  }
  std::ranges::stable_sort(
      left, {}, [&](const Variable& digit) { return Abs(uses.at(digit)[0].cofactor.coefficient); });
  Substitution in_condition;
  Substitution in_originals;
  while (!left.empty()) {
    const std::vector<Use>& lowest = uses.at(left.front());
    std::vector<std::pair<Variable, Int>> digits;  // With their weights.
    Int weight = 1;
    Expr sum;
    for (auto next = left.begin(); next != left.end();) {
      digits.emplace_back(*next, weight);
      sum = sum + Expr(*next) * weight;
      weight *= next->range().most + 1;
      next = left.erase(next);
      next = std::find_if(next, left.end(), [&](const Variable& digit) {
        return weight <= INT32_MAX && IsHigherDigit(uses.at(digit), lowest, weight);
      });
    }
    if (digits.size() == 1) continue;
    const Expr number = form.Fresh("number", {0, weight - 1});
    in_condition[digits[0].first] = number - (sum - digits[0].first);  // The others then cancel.
    for (const auto& [digit, place] : digits) {
      in_originals[digit] = number / place % (digit.range().most + 1);
    }
  }
  form.condition = form.condition.Substitute(in_condition);
  for (auto& [variable, original] : form.originals) original = original.Substitute(in_originals);
}

DigitForm ToDigitForm(const Expr& condition) {
  DigitForm form = DigitForm::Of(condition);
  SplitDigits(form);
  return form;
}

}  // namespace doorbell::verify
