#include "verify/trace/second_thread.h"

namespace doorbell::verify {
namespace {

Variable Twin(const Variable& variable) { return {"other " + variable.name(), variable.range()}; }

}  // namespace

SecondThread::SecondThread(const Trace& trace, const std::vector<Variable>& digits, SharedBy shared)
    : trace_(trace), shared_(shared) {
  for (const Variable& digit : digits) renamed_[digit] = digits_.emplace_back(Twin(digit));
}

bool SecondThread::Renames(const Variable& variable) {
  if (renamed_.contains(variable)) return true;
  const auto found = trace_.opaque.find(variable);
  if (found == trace_.opaque.end() || kept_.contains(variable)) return false;
  bool differs = found->second.scope < shared_;
  for (const Variable& input : found->second.depends_on) differs |= Renames(input);
  if (differs) renamed_[variable] = Twin(variable);
  if (!differs) kept_.insert(variable);
  return differs;
}

Expr SecondThread::operator()(const Expr& expr) {
  for (const Variable& variable : expr.Variables()) Renames(variable);
  return expr.Substitute(renamed_);
}

Clock SecondThread::operator()(const Clock& clock) {
  Clock renamed;
  for (const auto& [counter, value] : clock.readings()) renamed.Set(counter, (*this)(value));
  return renamed;
}

Expr SecondThread::Differs(const Extents& ids) {
  std::vector<Expr> by_axis;
  for (const Expr& id : ids) by_axis.push_back(Not(Equal(id, (*this)(id))));
  return Any(by_axis);
}

Assignment SecondThread::View(const Assignment& values) const {
  Assignment view = values;
  for (const auto& [variable, other] : renamed_) view[variable] = other.Evaluate(values);
  return view;
}

}  // namespace doorbell::verify
