#include "verify/coverage.h"

#include <algorithm>

#include "verify/cases.h"
#include "verify/witness.h"

namespace doorbell::verify {
namespace {

// True if one of `stores` writes byte `target`. `free_digits` says what a witness may choose.
Expr Covered(std::vector<const Access*> stores, const Expr& target,
             const std::function<std::vector<Variable>(const Access&)>& free_digits) {
  // Stores that differ by a constant share the witness of the lowest.
  std::ranges::stable_sort(stores, {},
                           [](const Access* store) { return store->offset.constant(); });
  std::map<std::vector<Variable>, std::map<Expr, Substitution, ExprOrder>> witnesses;
  std::vector<Expr> ways;
  for (const Access* store : stores) {
    const std::vector<Variable> digits = free_digits(*store);
    const auto [entry, is_lowest] =
        witnesses[digits].try_emplace(store->offset - store->offset.constant());
    if (is_lowest) entry->second = ThreadWitness(store->offset, store->guard, target, digits);
    // The target may mention the digits' names, so it goes in after they are replaced.
    ways.push_back(
        All({AtWitness(store->guard, entry->second),
             Between(0, target - store->offset.Substitute(entry->second), store->width - 1)}));
  }
  return Any(ways);
}

// Replays every thread of the block, to see that none writes `byte` in time for the read.
bool IsReadUnwritten(const SummarisedLaunch& launch, const Access& read, Int byte,
                     const Assignment& values) {
  const auto may_write = [&](const Access& made) {
    return made.space == Space::kShared && made.writes &&
           !Between(made.offset, byte, made.offset + made.width - 1).Is(0);
  };
  const std::optional<Trace> own = launch.ReplayUpTo(read, values);
  if (!own || std::ranges::any_of(own->accesses, may_write)) return false;
  const Int phase = read.phase.Evaluate(values);
  const auto too_late = [&](const Access& made) { return made.phase.constant() >= phase; };
  const std::vector<Variable>& digits = launch.summary.thread_digits;
  for (Int thread = 0; thread < CountCases(digits); thread += 1) {
    Assignment others = NthCase(digits, thread);
    others.insert(values.begin(), values.end());  // The same block and iteration.
    const std::optional<Trace> trace = launch.Replay(others, too_late);
    if (!trace || std::ranges::any_of(trace->accesses, [&](const Access& made) {
          return !too_late(made) && may_write(made);
        })) {
      return false;
    }
  }
  return true;
}

}  // namespace

bool WritesWholeSlice(const SummarisedLaunch& launch, size_t argument, Solver& solver) {
  const Summary& summary = launch.summary;
  std::vector<const Access*> stores;
  for (const Access& access : summary.trace.accesses) {
    if (access.space == Space::kGlobal && access.writes && access.argument == argument &&
        summary.IsExact(access)) {
      stores.push_back(&access);
    }
  }
  const Expr& bytes = launch.instance.arguments[argument].bound->bytes;
  const Variable byte("byte", {0, std::max<Int>(bytes.Range().most, 1) - 1});
  return solver.IsImpossible(All(
      {Less(byte, bytes),
       Not(Covered(stores, byte, [&](const Access& store) { return summary.DigitsOf(store); }))}));
}

bool CheckSharedInitialized(const SummarisedLaunch& launch, Prover& prover) {
  const Summary& summary = launch.summary;
  std::vector<const Access*> earlier_stores;
  bool proved = true;
  for (const Access& access : summary.trace.accesses) {
    if (access.space != Space::kShared) continue;
    if (access.writes) {
      const auto is_repeat = [&](const Access* s) {
        return s->offset == access.offset && s->guard == access.guard && s->width == access.width &&
               s->loops == access.loops;
      };
      if (summary.IsExact(access) && std::ranges::none_of(earlier_stores, is_repeat)) {
        earlier_stores.push_back(&access);
      }
      continue;
    }
    // In a loop around both, only the reader's own trip counts.
    const auto free_digits = [&](const Access& store) {
      std::vector<Variable> digits = summary.thread_digits;
      std::ranges::copy_if(store.loops, std::back_inserter(digits),
                           [&](auto& loop) { return std::ranges::count(access.loops, loop) == 0; });
      return digits;
    };
    const Expr byte = access.offset + Variable("byte", {0, access.width - 1});
    const auto explain = [&](const Assignment& values) -> std::optional<std::string> {
      if (!IsReadUnwritten(launch, access, byte.Evaluate(values), values)) return std::nullopt;
      return fmt::format("{}, but byte {} has not been written", launch.Describe(access, values),
                         byte.Evaluate(values));
    };
    proved &= prover.Decide(ObligationKind::kInitialized, launch.instance.place,
                            All({access.guard, Not(Covered(earlier_stores, byte, free_digits))}),
                            explain, summary.DigitsOf(access));
  }
  return proved;
}

}  // namespace doorbell::verify
