#include "verify/solve/small_queries.h"

#include <utility>

#include "verify/solve/atoms.h"
#include "verify/solve/digits.h"

namespace doorbell::verify {
namespace {

// A query about one thread has few variables. One about two threads is quick only if it is simpler.
constexpr size_t kOneThreadsVariables = 15;
constexpr size_t kAtomsForOneThread = 64;
constexpr size_t kAtomsForTwoThreads = 32;

// Z3 needs a sliver of its budget for such a condition, whatever it was asked before.
bool IsSmallAndLinear(const Expr& condition) {
  const bool is_about_one_thread = condition.Variables().size() <= kOneThreadsVariables;
  const size_t limit = is_about_one_thread ? kAtomsForOneThread : kAtomsForTwoThreads;
  return condition.Atoms().size() <= limit && IsLinear(condition);
}

}  // namespace

std::optional<Answer::Status> SmallQueries::Ask(const Expr& condition, std::string_view purpose,
                                                int& stops) {
  if (!IsSmallAndLinear(condition)) return std::nullopt;
  std::unique_lock lock(mutex_);
  if (const auto found = answers_.find(condition); found != answers_.end()) return found->second;
  if (idle_.empty()) idle_.push_back(std::make_unique<Smt>());
  std::unique_ptr<Smt> shared = std::move(idle_.back());
  idle_.pop_back();
  lock.unlock();

  const Expr in_digits = ToDigitForm(condition).condition;
  Answer::Status status =
      shared->Check(in_digits, Encoding::kIntegers, budget_ / 10 + 1, purpose).status;
  Smt fresh;
  if (status == Answer::kUnknown) {
    status = fresh.Check(in_digits, Encoding::kIntegers, budget_, purpose).status;
  }
  stops += fresh.stops();

  lock.lock();
  idle_.push_back(std::move(shared));
  if (fresh.stops() == 0) answers_.emplace(condition, status);
  return status;
}

}  // namespace doorbell::verify
