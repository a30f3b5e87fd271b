#include "plan/mistakes.h"

#include <algorithm>
#include <span>

namespace doorbell::plan {
namespace {

// Ignores the calls that lead there, so that a mistake in a proc is reported once.
Location::OrderKey::value_type PlaceOf(const Error& error) { return error.location().Key().back(); }

}  // namespace

void Mistakes::Add(const Error& error) {
  // An error with later ones came from ThrowAny, and was caught by an outer block. Pass it on.
  if (!error.later().empty()) throw Error(error);
  if (std::ranges::count(errors_, PlaceOf(error), PlaceOf) == 0) errors_.push_back(error);
  if (error.code() == "LIMIT" || errors_.size() >= kMistakeLimit) ThrowAny();
}

bool Mistakes::IsSpoilt(const Sentence& sentence) const {
  return !spoilt_.empty() && (Mentions(sentence.parts) || Mentions(sentence.clauses));
}

bool Mistakes::Mentions(const std::vector<Expression>& expressions) const {
  return std::ranges::any_of(expressions, [&](const Expression& expression) {
    const bool is_name =
        expression.kind == Expression::Kind::kName || expression.kind == Expression::Kind::kCall;
    return (is_name && spoilt_.contains(expression.token.text)) || Mentions(expression.operands);
  });
}

void Mistakes::ThrowAny() const {
  if (errors_.empty()) return;
  std::vector<Error> sorted = errors_;
  std::ranges::stable_sort(sorted, {}, PlaceOf);
  for (const Error& later : std::span(sorted).subspan(1)) sorted.front().Add(later);
  throw Error(sorted.front());
}

}  // namespace doorbell::plan
