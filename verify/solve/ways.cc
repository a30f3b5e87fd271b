#include "verify/solve/ways.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "base/diagnostic.h"
#include "verify/solve/straighten.h"
#include "verify/solve/strides.h"
#include "verify/solve/witness.h"

namespace doorbell::verify {
namespace {

constexpr size_t kMostLenders = 3;

bool IsBent(const Pattern& pattern) {
  return !StridesOf(pattern.offset, pattern.DigitsAndSteps()).bent.Is(0);
}

Expr HoldsAt(const Pattern& pattern, const Substitution& witness, const Expr& byte) {
  const Expr within = byte - pattern.offset.Substitute(witness);
  return All(
      {AtWitness(pattern.guard, witness), LessEqual(0, within), Less(within, pattern.width)});
}

Substitution Guess(const Pattern& pattern, const Expr& byte, Layout layout) {
  return ThreadWitness(pattern.offset, pattern.guard, byte, pattern.DigitsAndSteps(), layout);
}

// The thread is guessed as for `lender`, and then that thread's steps.
Substitution Borrow(const Pattern& pattern, const Pattern& lender, const Expr& byte,
                    Layout layout) {
  Substitution witness = Guess(lender, byte, layout);
  for (const Variable& step : lender.steps) witness.erase(step);
  witness.merge(ThreadWitness(pattern.offset.Substitute(witness), pattern.guard.Substitute(witness),
                              byte, pattern.steps, Layout::kPlain));
  return witness;
}

std::vector<const Pattern*> LendersTo(const Pattern& pattern, const std::vector<Pattern>& others) {
  std::vector<const Pattern*> lenders;
  for (const Pattern& other : others) {
    if (lenders.size() == kMostLenders) break;
    if (other.digits == pattern.digits && other.Hull().Meets(pattern.Hull()) && !IsBent(other)) {
      lenders.push_back(&other);
    }
  }
  return lenders;
}

// A guess whose expressions grow too large is no guess.
void Attempt(const std::function<void()>& guess) {
  try {
    guess();
  } catch (const LimitError&) {
    return;
  }
}

}  // namespace

std::vector<Expr> WaysToHold(const Pattern& pattern, const Expr& byte,
                             const std::vector<Pattern>& others) {
  using enum Layout;
  std::vector<Expr> ways;
  const auto add = [&](const Expr& way) {
    if (!way.Is(0) && std::ranges::count(ways, way) == 0) ways.push_back(way);
  };
  const auto divide = [&](const Pattern& straight) {
    std::vector<Substitution> tried;
    for (const Layout layout : {kPlain, kCentred, kSheared}) {
      Substitution witness = Guess(straight, byte, layout);
      if (std::ranges::count(tried, witness) > 0) continue;
      add(HoldsAt(straight, tried.emplace_back(std::move(witness)), byte));
    }
  };
  const auto borrow = [&](const Pattern& bent, const Pattern& lender) {
    for (const Layout layout : {kWithGaps, kSheared}) {
      Attempt([&] { add(HoldsAt(bent, Borrow(bent, lender, byte, layout), byte)); });
    }
  };
  if (!IsBent(pattern)) {
    Attempt([&] { divide(pattern); });
    return ways;
  }
  for (const Pattern* lender : LendersTo(pattern, others)) borrow(pattern, *lender);
  Attempt([&] {
    for (const Pattern& part : Straightened(pattern)) {
      if (!IsBent(part)) divide(part);
    }
  });
  borrow(pattern, pattern);
  return ways;
}

}  // namespace doorbell::verify
