#include "verify/launch/checkers/asserts.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "program/expr/expr.h"
#include "verify/ledger/instance.h"
#include "verify/ledger/phrase.h"
#include "verify/trace/events.h"
#include "verify/trace/threads.h"
#include "verify/trace/trace.h"

namespace doorbell::verify {
namespace {

// Whether the plan and the thread decide `condition`. They do not decide a loaded value, nor where
// a buffer lies.
bool NeedsNoData(const TracedLaunch& launch, const Expr& condition,
                 const std::vector<Variable>& digits) {
  std::set<Variable> given = VariablesOf(launch.inputs.grid, launch.inputs.arguments);
  given.insert(digits.begin(), digits.end());
  return std::ranges::all_of(condition.Variables(),
                             [&](const Variable& v) { return given.contains(v); });
}

std::optional<Explanation> ExplainFailure(const TracedLaunch& launch, const Assignment& values) {
  const std::optional<Trace> run =
      launch.ReplayWithAsserts(values, [](const Access&) { return false; });
  if (!run || run->failed_asserts().empty()) return std::nullopt;
  const FailedAssert& last = run->failed_asserts().back();
  if (!last.sure_guard.Is(1)) return std::nullopt;
  return fmt::format("{} fails {}{}", launch.DescribeThread(values), last.text,
                     last.guard.Is(1) ? "" : ", or an assert before it");
}

}  // namespace

Result CheckAsserts(const TracedLaunch& launch, Proof proof) {
  const Threads& threads = launch.trace.threads;
  std::vector<std::string> guards;
  for (const FailedAssert& failure : launch.trace.failed_asserts()) {
    const std::vector<Variable> digits =
        Joined(Joined(failure.loops, threads.block_digits), threads.thread_digits);
    for (const Expr& fails : {failure.sure_guard, failure.guard}) {
      if (!NeedsNoData(launch, fails, digits)) continue;
      const auto explain = [&](const Assignment& values) { return ExplainFailure(launch, values); };
      proof.Decide(fails, explain, digits, failure.text);
      break;
    }
    if (!NeedsNoData(launch, failure.guard, digits) &&
        std::ranges::count(guards, failure.text) == 0 &&
        !proof.solver().IsPlainlyImpossible(
            All({launch.inputs.iterations.reached, failure.guard}))) {
      guards.push_back(failure.text);
    }
  }
  Result result = proof.Conclude();
  if (guards.empty()) return result;
  result.method = Phrase::Of(fmt::format(
      "what follows {} is proved where {}, which depends on data; a run that breaks {} fails",
      fmt::join(guards, " and "), guards.size() == 1 ? "it holds" : "they hold",
      guards.size() == 1 ? "it" : "one"));
  return result;
}

}  // namespace doorbell::verify
