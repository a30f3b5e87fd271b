#include "verify/launch/checkers/thread_spots.h"

#include <algorithm>
#include <set>
#include <span>
#include <utility>

#include "base/int.h"
#include "verify/launch/checkers/digit_sum.h"
#include "verify/launch/checkers/guards.h"
#include "verify/solve/enumerator.h"
#include "verify/trace/threads.h"
#include "verify/trace/trace.h"

namespace doorbell::verify {
namespace {

// As Enumerate counts them: for all the walks of one origin, and for one.
constexpr int64_t kBudget = 40'000'000;
constexpr int64_t kBudgetOfWalk = 1'000'000;
constexpr int kWideRange = 256;
// Offsets below this can be added in 64 bits.
constexpr double kOffsetLimit = 0x1p60;

std::vector<Variable> OwnVariables(const Trace& trace, const std::vector<const Access*>& accesses) {
  std::set<Variable> own(trace.threads.thread_digits.begin(), trace.threads.thread_digits.end());
  for (const Access* access : accesses) own.insert(access->loops.begin(), access->loops.end());
  return {own.begin(), own.end()};
}

// `own`, with a variable of a few values in the place of each digit that rests on one of too many
// to walk. So `key % 8 * 512 + 4 * thread` has one walk, whichever loaded key it is.
Expr WithWideDigitsNamed(const Expr& own) {
  const auto is_wide = [](const Expr& value) {
    return std::ranges::any_of(value.Variables(), [](const Variable& variable) {
      return variable.range().most - variable.range().least >= kWideRange;
    });
  };
  if (!is_wide(own)) return own;
  DigitSum sum = InDigits(own);
  std::ranges::stable_sort(sum.digits, {}, &Digit::weight);
  int named = 0;
  for (Digit& digit : sum.digits) {
    if (is_wide(digit.value)) {
      digit.value = Variable(fmt::format("wide digit {}", named++), digit.range);
    }
  }
  return sum.ToExpr();
}

}  // namespace

ThreadSpots::ThreadSpots(const TracedLaunch& launch, const std::vector<const Access*>& accesses)
    : trace_(launch.trace),
      thread_(trace_.threads.ids.Linear(launch.inputs.block)),
      other_(trace_, OwnVariables(trace_, accesses), SharedBy::kAll),
      budget_(kBudget) {}

Spread ThreadSpots::Of(const Access& access, const Substitution& trips) {
  const Parts& parts = PartsOf(access.offset - access.offset.constant());
  const Expr own = WithWideDigitsNamed(parts.own.Substitute(trips)) + access.offset.constant();
  if (own.Bulk() >= kOffsetLimit) return {};
  const auto& spots = SpotsOf(own - own.constant(), access.guard.Substitute(trips));
  return {parts.common, own.constant().As<int64_t>(), spots ? &*spots : nullptr};
}

const ThreadSpots::Parts& ThreadSpots::PartsOf(const Expr& terms) {
  const auto [entry, is_new] = parts_.try_emplace(terms);
  if (!is_new) return entry->second;
  std::vector<Term> common = terms.terms();
  std::erase_if(common, [&](const Term& term) {
    const Expr one(0, {term});
    return other_(one) != one;
  });
  entry->second.common = Expr(0, std::move(common));
  entry->second.own = terms - entry->second.common;
  return entry->second;
}

const std::optional<std::vector<Spot>>& ThreadSpots::SpotsOf(const Expr& own, const Expr& guard) {
  const auto [loose, is_new_guard] = loosened_[own].try_emplace(guard);
  if (is_new_guard) {
    std::set<Variable> walked = own.Variables();
    walked.merge(thread_.Variables());
    loose->second = Loosened(guard, [&](const Variable& v) { return walked.contains(v); });
  }
  const auto [walk, is_new] = walks_[own].try_emplace(loose->second);
  if (is_new) walk->second = Walk(own, loose->second);
  return walk->second;
}

std::optional<std::vector<Spot>> ThreadSpots::Walk(const Expr& own, const Expr& guard) {
  std::vector<Spot> all;
  const auto add = [&](std::span<const Int> values) {
    const int thread = values[1].As<int>();
    all.push_back({values[0].As<int64_t>(), thread, thread});
  };
  const int64_t allowed = std::min(budget_, kBudgetOfWalk);
  int64_t left = allowed;
  if (!Enumerate(guard, {own, thread_}, left, add)) return std::nullopt;
  budget_ -= allowed - left;
  std::sort(all.begin(), all.end(), [](auto& a, auto& b) { return a.offset < b.offset; });
  std::vector<Spot> spots;
  for (const Spot& spot : all) {
    if (spots.empty() || spots.back().offset != spot.offset) spots.push_back(spot);
    spots.back().first_thread = std::min(spots.back().first_thread, spot.first_thread);
    spots.back().last_thread = std::max(spots.back().last_thread, spot.last_thread);
  }
  return spots;
}

}  // namespace doorbell::verify
