#include "program/build/iteration_range.h"

#include <algorithm>

namespace doorbell {

IterationRange::IterationRange(const Expr& expr, const std::vector<RepeatSpan>& repeats) {
  for (const RepeatSpan& repeat : repeats) {
    counters_.push_back(RepeatCounter(counters_.size(), repeat.count));
  }
  const auto has_no_counter = [](const Term& term) {
    return std::ranges::none_of(Expr(0, {term}).Variables(), IsRepeatCounter);
  };
  std::vector<Term> rest = expr.terms();
  for (const Variable& counter : counters_) {
    std::vector<Term> step;
    std::erase_if(rest, [&](Term term) {
      if (std::erase(term.factors, counter.atom()) != 1 || !has_no_counter(term)) return false;
      step.push_back(std::move(term));
      return true;
    });
    steps_.push_back(Expr(0, step).Range());
  }
  const auto nonlinear = std::partition(rest.begin(), rest.end(), has_no_counter);
  start_ = Expr(expr.constant(), {rest.begin(), nonlinear}).Range();
  nonlinear_ = Expr(0, {nonlinear, rest.end()});
  nonlinear_has_params_ = DependsOnRun(nonlinear_);
}

Interval IterationRange::At(std::span<const uint64_t> counters) const {
  Interval range = start_;
  for (size_t depth = 0; depth < steps_.size(); ++depth) {
    const auto& [least, most] = steps_[depth];
    if (least != 0) range.least += least * counters[depth];
    if (most != 0) range.most += most * counters[depth];
  }
  if (nonlinear_.IsConstant()) return range;
  Assignment values;
  for (size_t depth = 0; depth < steps_.size(); ++depth) values[counters_[depth]] = counters[depth];
  const Expr fixed = nonlinear_has_params_ ? nonlinear_.Substitute({values.begin(), values.end()})
                                           : nonlinear_.Evaluate(values);
  const auto [least, most] = fixed.Range();
  return {range.least + least, range.most + most};
}

}  // namespace doorbell
