#include "program/build/iteration_range.h"

#include <algorithm>

namespace doorbell {

IterationRange::IterationRange(const Expr& expr, const std::vector<RepeatSpan>& repeats) {
  for (const RepeatSpan& repeat : repeats) {
    counters_.push_back(RepeatCounter(counters_.size(), repeat.count));
  }
  const auto stays = [](const Term& term) {
    return std::ranges::none_of(Expr(0, {term}).Variables(), IsRepeatCounter);
  };
  std::vector<Term> rest = expr.terms();
  for (const Variable& counter : counters_) {
    std::vector<Term> step;
    std::erase_if(rest, [&](Term term) {
      if (std::erase(term.factors, counter.atom()) != 1 || !stays(term)) return false;
      step.push_back(std::move(term));
      return true;
    });
    steps_.push_back(Expr(0, step).Range());
  }
  const auto curved = std::partition(rest.begin(), rest.end(), stays);
  start_ = Expr(expr.constant(), {rest.begin(), curved}).Range();
  curved_ = Expr(0, {curved, rest.end()});
  curves_with_run_ = DependsOnRun(curved_);
}

Interval IterationRange::At(std::span<const uint64_t> counters) const {
  Interval range = start_;
  for (size_t depth = 0; depth < steps_.size(); ++depth) {
    const auto& [least, most] = steps_[depth];
    if (least != 0) range.least += least * counters[depth];
    if (most != 0) range.most += most * counters[depth];
  }
  if (curved_.IsConstant()) return range;
  Assignment values;
  for (size_t depth = 0; depth < steps_.size(); ++depth) values[counters_[depth]] = counters[depth];
  const Expr fixed = curves_with_run_ ? curved_.Substitute({values.begin(), values.end()})
                                      : curved_.Evaluate(values);
  const auto [least, most] = fixed.Range();
  return {range.least + least, range.most + most};
}

}  // namespace doorbell
